"""The library behind the hideseek workflow. Its top level reads and writes files."""

import os

# These libraries report usage by default, and read the switch once, when they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# Otherwise transformers asks a hosted service to convert checkpoints stored in an older format.
os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
