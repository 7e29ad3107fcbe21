"""The image backbone of the end-to-end student."""

from pathlib import Path

import timm
from torch import nn

from humanoid_horizon.student.downloads import report_download_errors

FEATURE_CHANNELS = 320
"""Of the last stage, whose stride is 32."""


def load_efficientnet(model_name: str | None) -> nn.Sequential:
    """Return the stem and the seven stages of EfficientNet-B0, with random weights if ``model_name`` is None."""
    if model_name is None:
        model = timm.create_model("efficientnet_b0")
    else:
        scheme = "local-dir" if Path(model_name).is_dir() else "hf-hub"
        with report_download_errors(model_name, "agent.algorithm.image_weights"):
            model = timm.create_model(f"{scheme}:{model_name}", pretrained=True)
    modules = dict(model.named_children())
    return nn.Sequential(nn.Sequential(modules["conv_stem"], modules["bn1"]), *modules["blocks"].children())
