"""The small convolutional network that turns residual planes into features, and its file."""

import json
from dataclasses import asdict, dataclass
from itertools import pairwise
from pathlib import Path
from typing import Self

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional

from lofar_curator.errors import InvalidError
from lofar_curator.scoring.features import GRID, Features, Inputs
from lofar_curator.scoring.settings import Objective, Training

FORMAT = "lofar-curator encoder 1"
BATCH = 32
WIDTHS = (16, 32, 64, 96)
STRIDES = ((2, 1), (2, 2), (2, 2), (2, 1))
# Brings the noise of each plane, and of the two sharpened ones, to about the same size.
PLANE_GAINS = (3.0, 3.0, 0.3, 0.5, 3.0, 3.0)


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def compress(images: Tensor) -> Tensor:
    """Add a sharpened copy of the two broad planes, so that a faint flash shows on a bright background."""
    broad = functional.pad(images[:, :2], (0, 0, 1, 1), mode="reflect")
    sharp = broad[:, :, 1:-1] - (broad[:, :, 2:] + broad[:, :, :-2]) / 2
    planes = torch.cat([images, sharp], dim=1) * images.new_tensor(PLANE_GAINS)[:, None, None]
    return planes.abs().log1p().copysign(planes) / 2


def pool(features: Tensor) -> Tensor:
    """The mean says what a sample is like all over; the maximum keeps what happens once."""
    return torch.cat([features.mean((2, 3)), features.amax((2, 3))], dim=1)


def _log(activations: Tensor) -> Tensor:
    """Activations have long tails. Their logarithms are nearer to the Gaussian that whitening assumes."""
    return (activations + 0.05).log()


class Network(nn.Module):
    """Maps (sample, 4, 128, 32) images to each layer's features. The last layer's grid is 8 x 8."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(before, after, 3, stride, 1, bias=False), nn.BatchNorm2d(after), nn.ReLU(True)
            )
            for (before, after), stride in zip(pairwise((len(PLANE_GAINS), *WIDTHS)), STRIDES, strict=True)
        )

    def forward(self, images: Tensor) -> list[Tensor]:
        features = [compress(images).contiguous(memory_format=torch.channels_last)]
        for layer in self.layers:
            features.append(layer(features[-1]))
        return features[1:]


@dataclass(frozen=True)
class Encoder:
    """A network, how it was trained, and on how many samples."""

    network: Network
    training: Training
    samples: int

    @torch.inference_mode()
    def extract(self, inputs: Inputs) -> Features:
        device = next(self.network.parameters()).device
        embeddings, patches, lost = [], [], []
        for batch in torch.split(torch.from_numpy(inputs.images), BATCH):
            images = batch.to(device).float()
            layers = self.network(images)
            embeddings.append(_log(torch.cat([pool(layer) for layer in layers], dim=1)))
            smoothed = functional.avg_pool2d(layers[-1], 3, 1, 1, count_include_pad=False)
            patches.append(_log(smoothed).flatten(2).mT.half())
            lost.append(functional.adaptive_max_pool2d(images[:, 3], GRID).flatten(1))
        embedding, grid, dips = (
            torch.cat(part).contiguous().cpu().numpy() for part in (embeddings, patches, lost)
        )
        return Features(embedding, grid, dips, inputs.changes, inputs.levels, inputs.steady, inputs.flatline)

    def to_bytes(self) -> bytes:
        """A safetensors file, with the settings in its metadata."""
        weights = {name: value.cpu().contiguous() for name, value in self.network.state_dict().items()}
        settings = {"format": FORMAT, "samples": self.samples, **asdict(self.training)}
        return safetensors.torch.save(weights, {"settings": json.dumps(settings)})

    @classmethod
    def load(cls, path: Path) -> Self:
        network = Network()
        try:
            with safetensors.safe_open(path, "pt") as file:
                settings = json.loads((file.metadata() or {}).get("settings", "{}"))
            if not isinstance(settings, dict) or settings.get("format") != FORMAT:
                raise InvalidError(f"{path} is not an encoder that this version of lofar-curator saved")
            network.load_state_dict(safetensors.torch.load_file(path))
            training = Training(Objective(settings["objective"]), settings["steps"], settings["seed"])
            samples = int(settings["samples"])
        except (OSError, KeyError, TypeError, ValueError, RuntimeError, safetensors.SafetensorError) as error:
            raise InvalidError(f"Cannot read the encoder {path}: {error}") from error
        if not all(value.isfinite().all() for value in network.state_dict().values()):
            raise InvalidError(f"Cannot read the encoder {path}: some of its weights are not numbers")
        return cls(network.to(best_device()).eval(), training, samples)
