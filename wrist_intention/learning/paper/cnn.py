"""The object CNN: any image network on the Hugging Face hub that gives a pooled feature."""

import os
from pathlib import Path

import torch
from torch import Tensor, nn

from wrist_intention.errors import UserError
from wrist_intention.learning.hub import download
from wrist_intention.streaming.spec import BackboneSpec


class ObjectCNN(nn.Module):
    def __init__(self, network: nn.Module, mean: list[float], std: list[float]) -> None:
        super().__init__()
        self.network = network
        self.mean = nn.Buffer(255 * torch.tensor(mean)[:, None, None])
        self.std = nn.Buffer(255 * torch.tensor(std)[:, None, None])

    def forward(self, pictures: Tensor) -> Tensor:
        """Map 8-bit BGR `pictures` (B, H, W, 3) to f_o (B, D), the layer before the softmax."""
        rgb = pictures.float().flip(-1).permute(0, 3, 1, 2)
        f_o: Tensor = self.network(pixel_values=(rgb - self.mean) / self.std).pooler_output.flatten(1)
        return f_o


def resolve(name: str, side: int) -> BackboneSpec:
    """Pin a hub name to its current revision."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read when the library loads
    from huggingface_hub import hf_hub_download

    try:
        revision = Path(hf_hub_download(name, "config.json")).parent.name
        return BackboneSpec(name=name, revision=revision, height=side, width=side)
    except Exception as error:  # the hub's and its HTTP client's errors share no narrower base
        raise _unusable(name, error) from error


def load_cnn(spec: BackboneSpec) -> ObjectCNN:
    """Load the published weights, ready for inference."""
    folder = download(spec.name, spec.revision)
    from transformers import AutoModel, ImageProcessingMixin

    try:
        network = AutoModel.from_pretrained(folder, trust_remote_code=False, dtype=torch.float32)
        if network.config.model_type == "timm_wrapper":
            mean, std = (network.config.pretrained_cfg[key] for key in ("mean", "std"))
        else:
            processor, _ = ImageProcessingMixin.get_image_processor_dict(folder)
            mean, std = processor["image_mean"], processor["image_std"]
        cnn = ObjectCNN(network, mean, std).eval()
        feature_count(cnn, spec)
    except ImportError as error:
        raise UserError(f"The backbone {spec.name} needs timm: pip install timm.") from error
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RuntimeError) as error:
        raise _unusable(spec.name, error) from error
    return cnn


@torch.no_grad()
def feature_count(cnn: ObjectCNN, spec: BackboneSpec) -> int:
    return int(cnn(torch.zeros(1, spec.height, spec.width, 3, dtype=torch.uint8, device=cnn.mean.device)).shape[1])


def _unusable(name: str, error: Exception) -> UserError:
    cause = str(error).strip().partition("\n")[0]
    return UserError(
        f"The backbone {name} does not load ({cause}): name an image classifier on huggingface.co, "
        "such as microsoft/resnet-50."
    )
