"""Training an encoder without labels."""

import numpy as np
import torch
from torch import Tensor, nn

from lofar_curator.model.progress import Progress, silent
from lofar_curator.scoring.encoder import Encoder, Network, best_device
from lofar_curator.scoring.features import Inputs
from lofar_curator.scoring.linear import Components, standardised
from lofar_curator.scoring.objectives import OBJECTIVES, TARGETS
from lofar_curator.scoring.optimise import minimise, seeded
from lofar_curator.scoring.settings import Training

BATCH = 48
EPOCHS = 20
FEWEST_STEPS, MOST_STEPS = 60, 1200


def train(inputs: Inputs, training: Training, progress: Progress = silent) -> Encoder:
    suitable = min(max(EPOCHS * len(inputs) // BATCH, FEWEST_STEPS), MOST_STEPS)
    steps = suitable if training.steps is None else training.steps
    device = best_device()
    images = torch.from_numpy(inputs.images).to(device)
    targets = _descriptor_targets(inputs).to(device)
    with seeded(training.seed):
        network, task = Network(), OBJECTIVES[training.objective]()
        both = nn.ModuleList([network, task]).to(device)

        def draw() -> Tensor:
            return torch.randperm(max(len(images), 2))[:BATCH] % len(images)

        def loss() -> Tensor:
            batch = draw()
            with torch.autocast(device.type, torch.bfloat16, enabled=_has_fast_bfloat16(device)):
                value: Tensor = task(network, images[batch].float(), targets[batch])
            return value

        minimise(loss, both, steps, "Training the encoder", progress)
        # The batch normalisations have seen only crops, or nothing at all if the encoder is untrained.
        torch.optim.swa_utils.update_bn([images[draw()].float() for _ in range(12)], network)
    return Encoder(network.eval(), training, len(inputs))


def _descriptor_targets(inputs: Inputs) -> Tensor:
    descriptors = standardised(inputs.changes)
    targets = Components.fit(descriptors, TARGETS)(descriptors, whiten=0.5)
    return torch.from_numpy(targets / np.float32(targets.std() + 1e-6))


def _has_fast_bfloat16(device: torch.device) -> bool:
    """Where the processor would have to emulate it, it is many times slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())
