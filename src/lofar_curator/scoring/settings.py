"""How an encoder is trained. Free of heavy imports, because the command line reads it."""

from dataclasses import dataclass
from enum import StrEnum


class Objective(StrEnum):
    CONTRASTIVE = "contrastive"
    POSITION = "position"
    VAE = "vae"


@dataclass(frozen=True)
class Training:
    """`steps` left out means as many as suit the number of samples; 0 leaves the encoder untrained."""

    objective: Objective = Objective.CONTRASTIVE
    steps: int | None = None
    seed: int = 0


DEFAULT_TRAINING = Training()
