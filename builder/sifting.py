"""The steps that narrow a workspace's samples down to a version's members, with a reason for each one left out."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from lofar_curator.builder import selection, splitting
from lofar_curator.builder.duplicates import connected
from lofar_curator.builder.recipe import Recipe
from lofar_curator.builder.selection import ClassRules, Reason
from lofar_curator.model.datasets import Member
from lofar_curator.model.labels import State
from lofar_curator.model.records import Sample
from lofar_curator.model.wording import count, some

# Observations. This many are no longer one recording under several names.
LONG_CHAIN = 4


@dataclass(frozen=True, slots=True)
class LeftOut:
    """`detail` is an exclusion's reason, or the names of a duplicate's twins."""

    sample: str
    reason: Reason
    detail: str = ""


class Sifting:
    """Call its steps in the order in which they stand. `kept` are still in the running, by sample id."""

    def __init__(self, recipe: Recipe, rules: ClassRules) -> None:
        self._recipe, self._rules = recipe, rules
        self._linked_observations: list[tuple[str, str]] = []
        self.kept: dict[int, Member] = {}
        self.left_out: list[LeftOut] = []
        self.conflicts: list[list[Sample]] = []
        self.warnings: list[str] = []

    def select(self, samples: Sequence[Sample], matching: Collection[int]) -> None:
        """`matching` are the ids that pass the recipe's filter."""
        labels = {label: self._rules.apply(label) for label in {sample.label for sample in samples}}
        for each in samples:
            if each.id not in matching:
                self.left_out.append(LeftOut(each.name, Reason.FILTERED))
            elif reason := selection.default_reason(each, self._recipe, self._rules):
                detail = each.exclusion if reason is Reason.EXCLUDED else None
                self.left_out.append(LeftOut(each.name, reason, detail or ""))
            else:
                self.kept[each.id] = Member(
                    each.id, each.name, each.sheet, each.station, each.array, labels[each.label], ""
                )

    def settle_duplicates(self, groups: Iterable[Sequence[Sample]]) -> None:
        for group in groups:
            self._keep_one(group)
        if self.conflicts:
            self.warnings.append(
                f"Left out until their labels agree or one is excluded: "
                f"{count(len(self.conflicts), 'set')} of duplicates, "
                f"such as {some((each.name for each in self.conflicts[0]), 2)}."
            )

    def split(self, settled: Mapping[str, str]) -> dict[str, str]:
        """Returns the split of every observation. Those in `settled` keep theirs."""
        recipe, linked = self._recipe, connected(self._linked_observations)
        splits = splitting.assign(
            self.kept.values(),
            recipe.shares,
            recipe.seed,
            settled=settled,
            linked=linked,
            normal_train=recipe.normal_train,
        )
        self.kept = {id_: replace(each, split=splits[each.observation]) for id_, each in self.kept.items()}
        for names in linked:
            if len(names) >= LONG_CHAIN:
                self.warnings.append(
                    f"Duplicates tie {some(sorted(names), 3)} together, so they belong in one split. "
                    "To part them, exclude the copies, which --list-left-out names."
                )
            if len({splits[name] for name in names if name in splits}) > 1:
                self.warnings.append(
                    f"{some(sorted(names))} share a recording but were split apart earlier; ask for a fresh split."
                )
        return splits

    def keep_training_normal(self) -> None:
        for member in list(self.kept.values()):
            if member.split == "train" and member.label.state is not State.NORMAL:
                self._leave_out(member.sample_id, Reason.NO_SHARE)

    def thin_test_set(self, rates: Mapping[str, float]) -> None:
        test = [member for member in self.kept.values() if member.split == "test"]
        surplus, short = selection.over_rate(test, rates, self._recipe.seed)
        for member in surplus:
            self._leave_out(member.sample_id, Reason.OVER_RATE)
        self.warnings += [
            f"The test set is {count(number, 'sample')} short of the rate for {name}."
            for name, number in short.items()
        ]
        if unrated := sorted({name for member in test for name in member.label.classes} - rates.keys()):
            self.warnings.append(
                f"There is no test rate for {some(unrated)}, so nothing was left out on their account."
            )

    def _keep_one(self, group: Sequence[Sample]) -> None:
        """A labelled one, under a verified name, and then the oldest."""
        running = sorted(
            (each for each in group if each.id in self.kept),
            key=lambda each: (each.state is State.UNLABELLED, not each.sheet.verified, each.id),
        )
        if not running:
            return
        keeper = running[0]
        self._linked_observations += [(keeper.observation, each.observation) for each in group]
        if len({self._rules.apply(each.label) for each in group if each.state is not State.UNLABELLED}) > 1:
            self.conflicts.append(sorted(group, key=lambda each: each.name))
            for each in running:
                twins = some(other.name for other in group[:6] if other is not each)
                self._leave_out(each.id, Reason.CONFLICT, twins)
        for each in running[1:]:
            exact = each.array.digest == keeper.array.digest
            self._leave_out(each.id, Reason.DUPLICATE if exact else Reason.NEAR_DUPLICATE, keeper.name)

    def _leave_out(self, sample_id: int, reason: Reason, detail: str = "") -> None:
        if member := self.kept.pop(sample_id, None):
            self.left_out.append(LeftOut(member.name, reason, detail))
