"""From one state of the workspace and a recipe to the members of a version. Nothing is written."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version

import xxhash

from lofar_curator.builder import advice, selection
from lofar_curator.builder.duplicates import duplicate_groups
from lofar_curator.builder.manifest import Manifest, count_classes
from lofar_curator.builder.recipe import Recipe
from lofar_curator.builder.selection import ClassRules, Reason
from lofar_curator.builder.sifting import LeftOut, Sifting
from lofar_curator.builder.versions import Version, list_versions
from lofar_curator.catalogue import exclusions, samples, sheets
from lofar_curator.catalogue.classes import ClassIndex
from lofar_curator.model.datasets import Member
from lofar_curator.model.labels import State
from lofar_curator.model.progress import Progress, silent
from lofar_curator.model.records import Sample
from lofar_curator.model.views import View
from lofar_curator.model.wording import count
from lofar_curator.workspace import Workspace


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
        matching = set(samples.matching_ids(transaction, recipe.filter))
        standing = [] if "excluded" in recipe.include else exclusions.listed(transaction)
        known_sources = sheets.known_sources(transaction)
    rates = selection.resolve_rates(recipe, rules.classes)
    earlier = list_versions(workspace)
    latest = next((each for each in reversed(earlier) if each.name.lower() == recipe.name.lower()), None)

    sifting = Sifting(recipe, rules)
    sifting.select(everything, matching)
    # A twin that stays out for its own reasons can still cast doubt on a label, unless it was excluded.
    doubters = [
        each
        for each in everything
        if each.id in sifting.kept or not (each.exclusion or each.state is State.UNLABELLED)
    ]
    sifting.settle_duplicates(duplicate_groups(workspace, doubters, progress))
    precedent = None if fresh_split else _precedent(recipe, latest, earlier)
    splits = sifting.split(precedent.manifest.splits if precedent else {})
    if recipe.normal_train:
        sifting.keep_training_normal()
    if recipe.test_rates:
        sifting.thin_test_set(rates)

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
        warnings=[
            *(advice.on_coverage(recipe, counts, precedent) if members else ()),
            *advice.on_precedent(recipe, precedent),
            *advice.on_blanks(members),
            *sifting.warnings,
        ],
        splits=splits,
        sources=sorted({source.path for sheet, source in known_sources if sheet in used_sheets}),
        key=_key(recipe, rules.classes, members),
    )
    same_as = latest if latest and latest.manifest.key == manifest.key else None
    return Plan(
        manifest, members, sorted(sifting.left_out, key=lambda each: each.sample), sifting.conflicts, same_as
    )


def _precedent(recipe: Recipe, latest: Version | None, earlier: Sequence[Version]) -> Version | None:
    """Whose splits to keep. A new name takes those of the last dataset split alike, so that they can be mixed."""
    return latest or next(
        (each for each in reversed(earlier) if recipe.splits_like(each.manifest.recipe)), None
    )


def _key(recipe: Recipe, classes: Sequence[str], members: Sequence[Member]) -> str:
    form = (recipe.layout, recipe.size, recipe.view, recipe.view is View.CLIP and recipe.clip, classes)
    key = xxhash.xxh3_128(repr(form).encode())
    for each in members:
        key.update(
            f"{each.name}\0{each.array.block}\0{each.array.row}\0{each.label}\0{each.split}\n".encode()
        )
    return key.hexdigest()
