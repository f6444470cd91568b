"""Tasks that teach the encoder without labels. Each is a module that maps a batch to its loss."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from lofar_curator.scoring.encoder import PLANE_GAINS, WIDTHS, Network, compress, pool
from lofar_curator.scoring.settings import Objective

POOLED = 2 * WIDTHS[-1]
TARGETS = 96  # principal components of the fixed descriptors


class Contrastive(nn.Module):
    """Two crops of a sample must agree with each other, and each must predict the whole sample's descriptors.

    Agreement alone is satisfied by whatever tells samples apart most easily, and forgets faint, brief faults.
    """

    CROP = (96, 24)
    TEMPERATURE = 0.2
    PREDICTION_WEIGHT = 10.0

    def __init__(self) -> None:
        super().__init__()
        self.project = _two_layers(POOLED, 64)
        self.predict = nn.Linear(POOLED, TARGETS)

    def forward(self, network: Network, images: Tensor, targets: Tensor) -> Tensor:
        count = len(images)
        pooled = pool(network(_vary(_crop(images.repeat(2, 1, 1, 1), self.CROP)))[-1])
        points = functional.normalize(self.project(pooled).float())
        similarity = (points @ points.T).float().fill_diagonal_(-1e4) / self.TEMPERATURE
        partners = torch.arange(2 * count, device=images.device).roll(count)
        error = functional.mse_loss(self.predict(pooled).float(), targets.repeat(2, 1))
        return functional.cross_entropy(similarity, partners) + self.PREDICTION_WEIGHT * error


class Position(nn.Module):
    """ROAD's task: say which of its eight neighbours a second patch is, and reconstruct the first."""

    PATCH = (32, 8)

    def __init__(self) -> None:
        super().__init__()
        self.locate = _two_layers(2 * POOLED, 8)
        self.decode = _decoder(WIDTHS[-1])

    def forward(self, network: Network, images: Tensor, targets: Tensor) -> Tensor:
        steps, width = self.PATCH
        area = _crop(images, (3 * steps, 3 * width))
        patches = area.unfold(2, steps, steps).unfold(3, width, width).flatten(2, 3)
        side = torch.randint(8, (len(images),), device=images.device)
        centre, neighbour = patches[:, :, 4], patches[torch.arange(len(images)), :, side + (side >= 4)]
        first, second = network(torch.cat([centre, neighbour]))[-1].chunk(2)
        guess = self.locate(torch.cat([pool(first), pool(second)], dim=1))
        error = functional.mse_loss(self.decode(first).float(), compress(centre))
        return functional.cross_entropy(guess.float(), side) + 10 * error


class Variational(nn.Module):
    """A variational autoencoder with a few latent numbers for each cell of the encoder's grid."""

    LATENT = 16
    DIVERGENCE_WEIGHT = 0.003

    def __init__(self) -> None:
        super().__init__()
        self.posterior = nn.Conv2d(WIDTHS[-1], 2 * self.LATENT, 1)
        self.decode = _decoder(self.LATENT)

    def forward(self, network: Network, images: Tensor, targets: Tensor) -> Tensor:
        mean, log_variance = self.posterior(network(images)[-1]).float().chunk(2, dim=1)
        latent = mean + torch.randn_like(mean) * (log_variance / 2).exp()
        divergence: Tensor = (mean**2 + log_variance.exp() - log_variance - 1).mean() / 2
        error = functional.mse_loss(self.decode(latent).float(), compress(images))
        return error + self.DIVERGENCE_WEIGHT * divergence


OBJECTIVES: dict[Objective, type[nn.Module]] = {
    Objective.CONTRASTIVE: Contrastive,
    Objective.POSITION: Position,
    Objective.VAE: Variational,
}


def _two_layers(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, 128), nn.BatchNorm1d(128), nn.ReLU(), nn.Linear(128, outputs))


def _decoder(channels: int) -> nn.Module:
    """From the encoder's last grid back to the compressed planes."""
    return nn.Sequential(
        nn.ConvTranspose2d(channels, 32, (4, 2), (4, 2)),
        nn.ReLU(),
        nn.ConvTranspose2d(32, len(PLANE_GAINS), (4, 2), (4, 2)),
    )


def _crop(images: Tensor, size: tuple[int, int]) -> Tensor:
    """A random window of each image."""
    windows = images.unfold(2, size[0], 1).unfold(3, size[1], 1)
    when, where = (torch.randint(positions, (len(images),)) for positions in windows.shape[2:4])
    return windows[torch.arange(len(images)), :, when, where]


def _vary(images: Tensor) -> Tensor:
    """Change, in place, what says nothing of a station's health: its interference, which hand is which."""
    shape, device = (len(images), 1, 1), images.device
    images[:, 2] = images[torch.randperm(len(images)), 2]
    images[:, 1] *= 2 * torch.randint(2, shape, device=device) - 1
    images[:, :2] *= torch.empty(shape, device=device).uniform_(-0.2, 0.2).exp()[:, None]
    return images
