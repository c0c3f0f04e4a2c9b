"""Loading any model with transformers, whole or not at all."""

import hashlib
import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pickle import UnpicklingError
from typing import Any

import torch
import transformers
from huggingface_hub.errors import HfHubHTTPError
from safetensors import SafetensorError

from hideseek.errors import UserError, listing

log = logging.getLogger(__name__)


@contextmanager
def loading(
    name: str, role: str, model_types: Collection[str], **hub_options: object
) -> Iterator[str]:
    """Yields the model's type, and explains a failure to fetch or read any of its parts."""
    transformers.logging.set_verbosity_error()
    log.info("Loading %s", name)
    try:
        config = transformers.AutoConfig.from_pretrained(
            name, trust_remote_code=False, **hub_options
        )
        found = config.model_type
        if found not in model_types:
            raise UserError(
                f"{name} is a {found} model. Set {role} to one of type {listing(model_types)}."
            )
        yield found
    except (OSError, ValueError, HfHubHTTPError, SafetensorError, UnpicklingError) as error:
        raise UserError(
            f"Cannot load the {role} '{name}': {str(error).strip().splitlines()[0]}\n"
            "Check the name and your access to huggingface.co, or give a local copy with "
            f"--config {role}=FOLDER. config.yaml lists the other choices."
        ) from error


def load_weights(model_class: str, name: str, **hub_options: object) -> Any:
    model, report = getattr(transformers, model_class).from_pretrained(
        name, dtype=torch.float32, output_loading_info=True, **hub_options
    )
    # transformers fills gaps with random weights and carries on. A mere counter may be missing.
    if any(not key.endswith("num_batches_tracked") for key in report["missing_keys"]):
        raise ValueError("some of its weights are missing")
    return model


def weights_digest(model: torch.nn.Module) -> str:
    """Returns the same digest for the same model, from the hub or from a folder."""
    hashed = hashlib.sha256()
    for tensor in model.state_dict().values():
        hashed.update(tensor.contiguous().numpy())
    return hashed.hexdigest()
