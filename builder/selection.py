"""Which samples a recipe takes, under which labels, and why it leaves the others."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from enum import StrEnum

import xxhash

from lofar_curator.builder.recipe import ROAD_RATES, Recipe
from lofar_curator.catalogue.classes import ClassIndex, check_name
from lofar_curator.errors import InvalidError, NotFoundError
from lofar_curator.model.datasets import Member
from lofar_curator.model.labels import Label, State, class_key
from lofar_curator.model.records import Sample


class Reason(StrEnum):
    """A sample is counted under the first that applies."""

    FILTERED = "filtered out"
    EXCLUDED = "excluded"
    UNLABELLED = "unlabelled"
    UNSURE = "unsure"
    DISPUTED = "disputed"
    NARROW = "one frequency column"
    IGNORED = "ignored class"
    DROPPED = "dropped class"
    DUPLICATE = "duplicate"
    NEAR_DUPLICATE = "near-duplicate"
    CONFLICT = "duplicates with different labels"
    NO_SHARE = "not normal, in a normal-only training set"
    OVER_RATE = "over the test rate"


class ClassRules:
    """A recipe's `drop`, `merge` and `fold`, applied to the workspace's classes."""

    def __init__(self, recipe: Recipe, index: ClassIndex) -> None:
        self._dropped = {index.named(name).name for name in recipe.drop}
        self._folded = {index.named(name).name for name in recipe.fold}
        self._merged: dict[str, str] = {}
        spellings: dict[str, str] = {}
        for source, target in recipe.merge.items():
            if class_key(target) == State.NORMAL:
                self._folded.add(index.named(source).name)
                continue
            check_name(target)
            found = index.find(target)
            self._merged[index.named(source).name] = (
                found.name if found else spellings.setdefault(class_key(target), target)
            )
        rules = (self._dropped, self._folded, self._merged.keys())
        for name in sorted(self._dropped | self._folded | self._merged.keys()):
            if sum(name in rule for rule in rules) + (name in self._merged.values()) > 1:
                raise InvalidError(f"the recipe says more than one thing about the class {name}")
        # What the recipe says of a class by name counts for more than the workspace's `ignored`.
        ignored = {each.name for each in index.active if each.ignored} - self._folded - self._merged.keys()
        self._ignored = set() if "ignored" in recipe.include else ignored
        gone = self._dropped | self._folded | self._ignored
        self.classes = list(
            dict.fromkeys(
                self._merged.get(each.name, each.name) for each in index.active if each.name not in gone
            )
        )

    def reason(self, label: Label) -> Reason | None:
        return (
            Reason.IGNORED
            if label.classes & self._ignored
            else Reason.DROPPED
            if label.classes & self._dropped
            else None
        )

    def apply(self, label: Label) -> Label:
        return (
            Label.of(self._merged.get(name, name) for name in label.classes - self._folded)
            if label.classes
            else label
        )


def default_reason(sample: Sample, recipe: Recipe, rules: ClassRules) -> Reason | None:
    if sample.exclusion and "excluded" not in recipe.include:
        return Reason.EXCLUDED
    if sample.state not in (State.NORMAL, State.ANOMALOUS, *recipe.include):
        return Reason(sample.state)
    if sample.array.n_frequencies == 1 and "narrow" not in recipe.include:
        return Reason.NARROW
    return rules.reason(sample.label)


def resolve_rates(recipe: Recipe, classes: Collection[str]) -> dict[str, float]:
    by_key = {class_key(name): name for name in classes}
    if recipe.test_rates == "road":
        return {by_key[name]: rate for name, rate in ROAD_RATES.items() if name in by_key}
    if unknown := [name for name in recipe.test_rates if class_key(name) not in by_key]:
        raise NotFoundError(f"the dataset has no class {unknown[0]!r} to give a test rate")
    return {by_key[class_key(name)]: rate for name, rate in recipe.test_rates.items()}


def over_rate(
    test: Sequence[Member], rates: Mapping[str, float], seed: int
) -> tuple[list[Member], dict[str, int]]:
    """The test samples to leave out, and how many samples each class is then short of its rate."""
    normal = sum(member.label.state is State.NORMAL for member in test)
    room = {name: max(round(rate * normal), rate > 0) for name, rate in rates.items()}
    supply: dict[str, int] = defaultdict(int)
    for member in test:
        for name in member.label.classes:
            supply[name] += 1

    def rated(member: Member) -> Iterable[str]:
        return member.label.classes & room.keys()

    def priority(member: Member) -> tuple[float, int]:
        # Scarce classes choose first. A hash of the name keeps the choice steady as the workspace grows.
        spare = min((supply[name] / max(room[name], 1) for name in rated(member)), default=0)
        return min(spare, 2), xxhash.xxh3_64_intdigest(member.name.encode(), seed)

    surplus = []
    for member in sorted(test, key=priority):
        if all(room[name] for name in rated(member)):
            room.update({name: room[name] - 1 for name in rated(member)})
        else:
            surplus.append(member)
    return surplus, {name: short for name, short in room.items() if short and supply[name]}
