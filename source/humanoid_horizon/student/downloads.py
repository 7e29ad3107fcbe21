"""The error for a pretrained model that is neither on disk nor downloadable."""

from collections.abc import Iterator
from contextlib import contextmanager

from huggingface_hub.errors import HFValidationError

from humanoid_horizon.errors import InputError


@contextmanager
def report_download_errors(model_name: str, setting: str) -> Iterator[None]:
    """Convert a failure to load ``model_name``, the value of ``setting``, to an :class:`InputError`."""
    try:
        yield
    except (OSError, HFValidationError) as error:
        raise InputError(
            f"{setting}={model_name} is not a model directory, is not in the Hugging Face cache, and could not be "
            f"downloaded. On a machine with network access, run `hf download {model_name} --local-dir DIR`, and set "
            f"{setting}=DIR"
        ) from error
