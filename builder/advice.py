"""What a user should know about a dataset before relying on it."""

from collections.abc import Iterator, Sequence

from lofar_curator.builder.layouts import ROAD_CLASSES
from lofar_curator.builder.manifest import ClassCount
from lofar_curator.builder.recipe import Recipe
from lofar_curator.builder.versions import Version
from lofar_curator.model.datasets import SPLITS, Layout, Member
from lofar_curator.model.labels import NORMAL, State, class_key
from lofar_curator.model.wording import count, some


def on_coverage(recipe: Recipe, counts: Sequence[ClassCount], precedent: Version | None) -> Iterator[str]:
    *by_class, total = counts
    wanted = [split for split, share in zip(SPLITS, recipe.shares, strict=True) if share]
    observations = sum(total.observations.values())
    if empty := [split for split in wanted if not total.samples[split]]:
        cause = (
            f"{count(observations, 'observation')} cannot fill every split"
            if observations < len(wanted)
            else "observations keep their earlier splits, unless you ask for a fresh split"
            if precedent
            else "too few observations can be placed on their own"
        )
        yield f"Nothing is in {' or '.join(empty)}: {cause}."
    for each in by_class:
        spread = sum(each.observations.values())
        skipped = [*empty, *["train"] * (recipe.normal_train and each.name != State.NORMAL)]
        if spread and (
            lacking := [split for split in wanted if not each.samples[split] and split not in skipped]
        ):
            yield (
                f"{each.name} cannot be split: it comes from a single observation, "
                f"so it is not in {' or '.join(lacking)}."
                if spread == 1
                else f"{each.name} comes from {spread} observations, and is not in {' or '.join(lacking)}."
            )
    strangers = [
        each.name
        for each in by_class[1:]
        if any(each.samples.values()) and class_key(each.name) not in ROAD_CLASSES
    ]
    if recipe.layout is Layout.ROAD and strangers:
        yield f"ROAD's loader will not open {some(strangers)}; merge each into one of {', '.join(ROAD_CLASSES)}."


def on_precedent(recipe: Recipe, precedent: Version | None) -> Iterator[str]:
    if precedent and not recipe.splits_like(precedent.manifest.recipe):
        yield (
            f"The new shares or seed only apply to observations that {precedent.title} did not have, "
            "unless you ask for a fresh split."
        )


def on_blanks(members: Sequence[Member]) -> Iterator[str]:
    if blank := [each.name for each in members if each.array.missing_share == 1 and each.label == NORMAL]:
        yield f"Labelled normal, though all of their data are missing: {some(blank, 3)}."
