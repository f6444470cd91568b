"""All that a version holds besides its members: enough to describe it, and to build it again."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime

from pydantic import BaseModel

from lofar_curator.builder.recipe import Recipe
from lofar_curator.model.datasets import SPLITS, Member
from lofar_curator.model.labels import State
from lofar_curator.model.records import Exclusion

_TOTAL = ""  # No class has this name.


class ClassCount(BaseModel):
    """By split."""

    name: str
    samples: dict[str, int]
    observations: dict[str, int]


class Manifest(BaseModel):
    """
    label_state  the id of the workspace's last change when the labels were read
    splits       the split of every observation that this dataset has ever held
    key          equal for builds that would write the same samples, labels and splits in the same way
    """

    recipe: Recipe
    number: int
    created: datetime
    author: str
    tool_version: str
    simulated: bool
    label_state: int
    classes: list[str]
    counts: list[ClassCount]
    left_out: dict[str, int]
    exclusions: list[Exclusion]
    warnings: list[str]
    splits: dict[str, str]
    sources: list[str]
    key: str

    @property
    def title(self) -> str:
        return f"{self.recipe.name}-v{self.number}"

    @property
    def size(self) -> int:
        return sum(self.counts[-1].samples.values())

    def count_table(self) -> list[list[str]]:
        """With a header row. Each cell gives samples, and in brackets observations."""
        rows = [
            [each.name, *(f"{each.samples[split]:,} ({each.observations[split]:,})" for split in SPLITS)]
            for each in self.counts
        ]
        return [["samples (observations)", *SPLITS], *rows]


def count_classes(members: Iterable[Member], classes: Sequence[str]) -> list[ClassCount]:
    """Normal, each class, any other state that is present, and last the total."""
    samples = Counter[tuple[str, str]]()
    observations = defaultdict(set)
    for member in members:
        for word in (*member.label.words, _TOTAL):
            samples[word, member.split] += 1
            observations[word, member.split].add(member.observation)
    others = [
        state.value
        for state in (State.UNSURE, State.DISPUTED, State.UNLABELLED)
        if any(samples[state, split] for split in SPLITS)
    ]
    return [
        ClassCount(
            name="all samples" if word == _TOTAL else word,
            samples={split: samples[word, split] for split in SPLITS},
            observations={split: len(observations[word, split]) for split in SPLITS},
        )
        for word in (State.NORMAL.value, *classes, *others, _TOTAL)
    ]
