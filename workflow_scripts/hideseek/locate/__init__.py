"""Finding any cast in any pictures."""
