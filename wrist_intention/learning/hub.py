"""Pretrained weights from huggingface.co: fetched once, then read without the network."""

import os
from pathlib import Path

from wrist_intention.errors import UserError

FILES = ["*.json", "model.safetensors", "*.model"]
"""Data only: no pickle and no code."""


def download(name: str, revision: str) -> Path:
    """Return the folder of a hub model, downloading it with a progress bar if it is not all there."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read when the library loads
    from huggingface_hub import snapshot_download, try_to_load_from_cache
    from transformers.utils import logging

    logging.set_verbosity_error()
    weights = try_to_load_from_cache(name, "model.safetensors", revision=revision)
    if not isinstance(weights, str):
        try:
            # The weights come last, so that having them means having everything.
            snapshot_download(name, revision=revision, allow_patterns=FILES, ignore_patterns="model.safetensors")
            weights = f"{snapshot_download(name, revision=revision, allow_patterns=FILES)}/model.safetensors"
        except Exception as error:  # the hub's and its HTTP client's errors share no narrower base
            cause = str(error).strip().partition("\n")[0]
            raise UserError(f"{name} could not be downloaded ({cause}): check the name and the network.") from error
    logging.disable_progress_bar()
    return Path(weights).parent
