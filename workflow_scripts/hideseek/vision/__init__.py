"""Finding described characters in pictures, with pretrained models."""
