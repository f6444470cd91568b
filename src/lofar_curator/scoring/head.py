"""The class head: a small sparse network per class and fold, trained on the labels over a frozen encoder."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lofar_curator.model.progress import Progress, silent
from lofar_curator.model.spectrogram import Floats, Indices
from lofar_curator.scoring.encoder import best_device
from lofar_curator.scoring.features import Features
from lofar_curator.scoring.labelling import FOLDS, Labelling
from lofar_curator.scoring.linear import standardised
from lofar_curator.scoring.noise import prior_noise
from lofar_curator.scoring.optimise import minimise, seeded

BATCH = 128
EPOCHS = 64
FEWEST_STEPS, MOST_STEPS = 300, 2500
DROPOUT = 0.3
SPARSITY = 0.085  # divided by the square root of the number of labels
FLATLINE_WEIGHT = 4  # the few flatline measures would be lost among a thousand others


class Heads(nn.Module):
    """Many independent networks with one hidden layer, evaluated as one matrix product."""

    def __init__(self, inputs: int, models: int, prevalence: Tensor) -> None:
        super().__init__()
        classes = len(prevalence)
        self.shape = (models, classes, max(4, 24 // classes))
        self.hidden = nn.Linear(inputs, int(np.prod(self.shape)))
        nn.init.normal_(self.hidden.weight, std=0.1 / inputs**0.5)
        self.output = nn.Parameter(0.3 * torch.randn(self.shape))
        self.bias = nn.Parameter(prevalence.logit().repeat(models))

    def forward(self, rows: Tensor) -> Tensor:
        """(sample, model, class) logits."""
        hidden = functional.gelu(self.hidden(rows)).view(-1, *self.shape)
        return (hidden * self.output).sum(3) + self.bias.view(self.shape[:2])

    def reliance(self) -> Tensor:
        """(class,): a group lasso over the inputs. Few examples can only support few measures."""
        weights = self.hidden.weight.view(*self.shape, -1)
        return ((weights * weights).sum(2) + 1e-8).sqrt().sum((0, 2))


def head_inputs(features: Features, observations: Indices) -> Floats:
    """Levels are also given relative to the observation's, since a steady fault shows only by comparison."""
    relative = features.levels.copy()
    for rows in np.split(np.argsort(observations), np.cumsum(np.bincount(observations))[:-1]):
        relative[rows] -= np.median(relative[rows], axis=0)
    parts = [standardised(part) for part in (features.changes, features.embedding, features.levels, relative)]
    return np.hstack([*parts, FLATLINE_WEIGHT * standardised(features.flatline)])


def held_out_logits(
    inputs: Floats, labelling: Labelling, foldings: list[Indices], seed: int, progress: Progress = silent
) -> Floats:
    """(sample, folding, class): the log odds of each class, from heads that never saw the sample's fold."""
    known = np.flatnonzero(labelling.known)
    if not (len(known) and labelling.classes.shape[1]):
        return np.zeros((len(inputs), len(foldings), labelling.classes.shape[1]), np.float32)
    device = best_device()
    rows = torch.from_numpy(inputs).to(device)
    given = torch.from_numpy(labelling.classes).to(device).float()
    model_of = torch.from_numpy(np.stack(foldings, axis=1) + FOLDS * np.arange(len(foldings))).to(device)
    teaches = 1 - functional.one_hot(model_of, FOLDS * len(foldings)).sum(1)
    prevalence = torch.from_numpy(labelling.prevalence).to(rows)
    missed, invented = (torch.from_numpy(rates).to(rows) for rates in prior_noise(labelling))
    sparsity = SPARSITY / len(known) ** 0.5 * (prevalence / prevalence.mean()).sqrt()
    with seeded(seed):
        heads = Heads(inputs.shape[1], teaches.shape[1], prevalence.cpu()).to(device)
        # Drawing fresh dropout masks would take as long as the rest of a step.
        masks = functional.dropout(rows.new_ones(8 * BATCH, inputs.shape[1]), DROPOUT)

        def loss() -> Tensor:
            batch = torch.from_numpy(known)[torch.randint(len(known), (BATCH,))]
            mask = masks[int(torch.randint(7 * BATCH, ())) :][:BATCH]
            # The chance of the *label*, not of the class: a wrong label then costs little and teaches little.
            chance = invented + heads(rows[batch] * mask).sigmoid() * (1 - missed - invented)
            surprise = functional.binary_cross_entropy(
                chance, given[batch, None].expand_as(chance), reduction="none"
            )
            misfit = (surprise.sum(2) * teaches[batch]).sum() / BATCH
            return torch.add(misfit, sparsity @ heads.reliance())

        steps = min(max(EPOCHS * len(known) // BATCH, FEWEST_STEPS), MOST_STEPS)
        minimise(loss, heads, steps, "Learning the classes", progress)
    with torch.inference_mode():
        logits: Floats = heads(rows)[torch.arange(len(rows))[:, None], model_of].cpu().numpy()
    return logits
