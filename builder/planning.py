"""From one state of the workspace and a recipe to the members of a version. Nothing is written."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from importlib.metadata import version

import xxhash

from lofar_curator.builder import advice, selection, splitting
from lofar_curator.builder.duplicates import connected, duplicate_groups
from lofar_curator.builder.manifest import Manifest, count_classes
from lofar_curator.builder.recipe import Recipe
from lofar_curator.builder.selection import ClassRules, Reason
from lofar_curator.builder.versions import Version, list_versions
from lofar_curator.catalogue import exclusions, samples, sheets
from lofar_curator.catalogue.classes import ClassIndex
from lofar_curator.model.datasets import Member
from lofar_curator.model.labels import NORMAL, State
from lofar_curator.model.progress import Progress, silent
from lofar_curator.model.records import Sample
from lofar_curator.model.views import View
from lofar_curator.model.wording import count, some
from lofar_curator.workspace import Workspace


@dataclass(frozen=True, slots=True)
class LeftOut:
    """`detail` is an exclusion's reason, or the names of a duplicate's twins."""

    sample: str
    reason: Reason
    detail: str = ""


@dataclass
class Plan:
    """`conflicts` are duplicates whose labels differ. `same_as` is the latest version, if nothing has changed."""

    manifest: Manifest
    members: list[Member]
    left_out: list[LeftOut]
    conflicts: list[list[Sample]]
    same_as: Version | None

    def headline(self, verb: str) -> str:
        if self.same_as:
            return f"Nothing has changed since {self.same_as.title}, so there is no new version."
        return f"{self.manifest.title} {verb} {count(len(self.members), 'sample')}."


@dataclass
class _Sifting:
    """`kept` are still in the running. `linked` are observations that share a recording."""

    kept: dict[int, Member] = field(default_factory=dict)
    left_out: list[LeftOut] = field(default_factory=list)
    conflicts: list[list[Sample]] = field(default_factory=list)
    linked: list[tuple[str, str]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def leave_out(self, sample_id: int, reason: Reason, detail: str = "") -> None:
        if member := self.kept.pop(sample_id, None):
            self.left_out.append(LeftOut(member.name, reason, detail))


def preview(
    workspace: Workspace,
    recipe: Recipe | None = None,
    *,
    fresh_split: bool = False,
    progress: Progress = silent,
) -> Plan:
    """What `build` would write. With `fresh_split`, observations do not keep their earlier splits."""
    recipe = recipe or Recipe()
    with workspace.catalogue.read() as transaction:
        label_state = transaction.last_change()
        rules = ClassRules(recipe, ClassIndex(transaction))
        everything = samples.find(transaction)
        matching = set(samples.matching_ids(transaction, recipe.filter.as_filter()))
        standing = [] if "excluded" in recipe.include else exclusions.listed(transaction)
        known_sources = sheets.known_sources(transaction)
    rates = selection.resolve_rates(recipe, rules.classes)
    earlier = list_versions(workspace)
    latest = next((each for each in reversed(earlier) if each.name.lower() == recipe.name.lower()), None)

    sifting = _Sifting()
    labels = {label: rules.apply(label) for label in {sample.label for sample in everything}}
    for each in everything:
        if (
            reason := selection.default_reason(each, recipe, rules)
            if each.id in matching
            else Reason.FILTERED
        ):
            sifting.left_out.append(
                LeftOut(each.name, reason, (reason is Reason.EXCLUDED and each.exclusion) or "")
            )
        else:
            sifting.kept[each.id] = Member(
                each.id, each.name, each.sheet, each.station, each.array, labels[each.label], ""
            )
    # A twin that stays out for its own reasons can still cast doubt on a label, unless it was excluded.
    doubters = [
        each
        for each in everything
        if each.id in sifting.kept or not (each.exclusion or each.state is State.UNLABELLED)
    ]
    for group in duplicate_groups(workspace, doubters, progress):
        _settle_duplicates(sifting, group, rules)
    splits = _split(sifting, recipe, {} if fresh_split else _settled_splits(recipe, latest, earlier, sifting))
    _trim(sifting, recipe, rates)

    members = list(sifting.kept.values())
    counts = count_classes(members, rules.classes)
    used_sheets = {member.sheet.name for member in members}
    reasons = Counter(each.reason for each in sifting.left_out)
    manifest = Manifest(
        recipe=recipe.model_copy(update={"name": latest.name}) if latest else recipe,
        number=latest.number + 1 if latest else 1,
        created=datetime.now(UTC),
        author=workspace.actor.name,
        tool_version=version("lofar-curator"),
        simulated=workspace.simulated,
        label_state=label_state,
        classes=rules.classes,
        counts=counts,
        left_out={reason.value: reasons[reason] for reason in Reason if reasons[reason]},
        exclusions=standing,
        warnings=[*(advice.on_coverage(recipe, counts) if members else ()), *sifting.warnings],
        splits=splits,
        sources=sorted({source.path for sheet, source in known_sources if sheet in used_sheets}),
        key=_key(recipe, rules.classes, members),
    )
    same_as = latest if latest and latest.manifest.key == manifest.key else None
    return Plan(
        manifest, members, sorted(sifting.left_out, key=lambda each: each.sample), sifting.conflicts, same_as
    )


def _settle_duplicates(sifting: _Sifting, group: Sequence[Sample], rules: ClassRules) -> None:
    """Keep one of a group: a labelled one, under a verified name, and then the oldest."""
    running = sorted(
        (each for each in group if each.id in sifting.kept),
        key=lambda each: (each.state is State.UNLABELLED, not each.sheet.verified, each.id),
    )
    if not running:
        return
    keeper = running[0]
    sifting.linked += [(keeper.observation, each.observation) for each in group]
    if len({rules.apply(each.label) for each in group if each.state is not State.UNLABELLED}) > 1:
        sifting.conflicts.append(sorted(group, key=lambda each: each.name))
        for each in running:
            sifting.leave_out(
                each.id, Reason.CONFLICT, some(other.name for other in group[:6] if other is not each)
            )
    for each in running[1:]:
        exact = each.array.digest == keeper.array.digest
        sifting.leave_out(each.id, Reason.DUPLICATE if exact else Reason.NEAR_DUPLICATE, keeper.name)


def _settled_splits(
    recipe: Recipe, latest: Version | None, earlier: Sequence[Version], sifting: _Sifting
) -> dict[str, str]:
    """A new name takes over the splits of the last dataset that was split the same way, so they can be mixed."""
    alike = [
        each
        for each in earlier
        if (each.manifest.recipe.shares, each.manifest.recipe.seed) == (recipe.shares, recipe.seed)
    ]
    if latest and latest not in alike:
        sifting.warnings.append(
            f"The new shares or seed only apply to observations that {latest.title} did not have, "
            "unless you ask for a fresh split."
        )
    model = latest or next(reversed(alike), None)
    return model.manifest.splits if model else {}


def _split(sifting: _Sifting, recipe: Recipe, settled: dict[str, str]) -> dict[str, str]:
    linked = connected(sifting.linked)
    splits = splitting.assign(
        sifting.kept.values(),
        recipe.shares,
        recipe.seed,
        settled=settled,
        linked=linked,
        normal_train=recipe.normal_train,
    )
    sifting.kept = {
        id_: replace(member, split=splits[member.observation]) for id_, member in sifting.kept.items()
    }
    for names in linked:
        if len({splits[name] for name in names if name in splits}) > 1:
            sifting.warnings.append(
                f"{some(sorted(names))} share a recording but were split apart earlier; ask for a fresh split."
            )
    return splits


def _trim(sifting: _Sifting, recipe: Recipe, rates: dict[str, float]) -> None:
    members = list(sifting.kept.values())
    for member in members:
        if recipe.normal_train and member.split == "train" and member.label.state is not State.NORMAL:
            sifting.leave_out(member.sample_id, Reason.NO_SHARE)
    if recipe.test_rates:
        test = [member for member in members if member.split == "test"]
        surplus, short = selection.over_rate(test, rates, recipe.seed)
        for member in surplus:
            sifting.leave_out(member.sample_id, Reason.OVER_RATE)
        sifting.warnings += [
            f"The test set is {count(number, 'sample')} short of the rate for {name}."
            for name, number in short.items()
        ]
        if unrated := sorted({name for member in test for name in member.label.classes} - rates.keys()):
            sifting.warnings.append(f"There is no test rate for {some(unrated)}.")
    if blank := [
        each.name for each in sifting.kept.values() if each.array.missing_share == 1 and each.label == NORMAL
    ]:
        sifting.warnings.append(f"Labelled normal, though all of their data are missing: {some(blank, 3)}.")
    if sifting.conflicts:
        sifting.warnings.append(
            f"Left out until their labels agree or one is excluded: "
            f"{count(len(sifting.conflicts), 'set')} of duplicates, "
            f"such as {some((each.name for each in sifting.conflicts[0]), 2)}."
        )


def _key(recipe: Recipe, classes: Sequence[str], members: Sequence[Member]) -> str:
    form = (recipe.layout, recipe.size, recipe.view, recipe.view is View.CLIP and recipe.clip, classes)
    key = xxhash.xxh3_128(repr(form).encode())
    for each in members:
        key.update(
            f"{each.name}\0{each.array.block}\0{each.array.row}\0{each.label}\0{each.split}\n".encode()
        )
    return key.hexdigest()
