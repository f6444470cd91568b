"""Laying labels from a file over those in the catalogue, without losing a newer one."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from lofar_curator.catalogue import classes, labels
from lofar_curator.catalogue.database import Edit, Transaction
from lofar_curator.model.labels import UNLABELLED, Label, Statement, class_key
from lofar_curator.model.records import Sample
from lofar_curator.model.wording import count, some

# Spreadsheets and other tools round the times that they are given.
_SAME_MOMENT = timedelta(milliseconds=1)
_CLOCK_ERROR = timedelta(minutes=1)


@dataclass(frozen=True)
class Difference:
    sample: str
    here: Label
    offered: Label

    def __str__(self) -> str:
        return f"{self.sample} ({self.here} here, {self.offered} in the file)"


@dataclass
class LabelPlan:
    """What an import would do. `kept` lists the labels here that are newer than the file's."""

    new_classes: list[str] = field(default_factory=list)
    added: int = 0
    unchanged: int = 0
    replaced: list[Difference] = field(default_factory=list)
    kept: list[Difference] = field(default_factory=list)
    writes: dict[int, Statement] = field(default_factory=dict)

    def describe(self, most: int = 5) -> list[str]:
        lines = [
            f"{count(self.added, 'new label')}, {len(self.replaced):,} changed, {self.unchanged:,} already here"
        ]
        if self.new_classes:
            lines.append(f"new classes: {', '.join(self.new_classes)}")
        if self.replaced:
            lines.append(
                f"{count(len(self.replaced), 'older label')} replaced: {some(map(str, self.replaced), most)}"
            )
        if self.kept:
            lines.append(f"{count(len(self.kept), 'newer label')} kept: {some(map(str, self.kept), most)}")
        return lines


def plan(
    transaction: Transaction,
    offered: Mapping[Sample, Statement],
    *,
    saved_at: datetime | None = None,
    overwrite: bool = False,
    own: Collection[int] = (),
) -> LabelPlan:
    """A statement with no time of its own is as old as its file (`saved_at`), or else older than any.

    `own` are the samples whose label came from this same file, which may therefore correct it.
    """
    index = classes.ClassIndex(transaction)
    standing = labels.statements(transaction, (sample.id for sample in offered))
    cleared = labels.cleared_at(transaction, (sample.id for sample in offered if sample.id not in standing))
    standing |= {sample_id: Statement(UNLABELLED, at=at) for sample_id, at in cleared.items()}
    canonical = {label: index.canonical(label) for label in {each.label for each in offered.values()}}
    result = LabelPlan()
    for sample, statement in offered.items():
        here = standing.get(sample.id)
        new = replace(statement, label=canonical[statement.label], at=_plausible(statement.at, saved_at))
        if here is None and new.label == UNLABELLED:
            continue
        if here is None:
            result.added += 1
        elif here.label.spelling_aside() == new.label.spelling_aside():
            result.unchanged += 1
            continue
        elif overwrite or sample.id in own or (new.at and here.at and new.at >= here.at - _SAME_MOMENT):
            result.replaced.append(Difference(sample.name, here.label, new.label))
            if not (new.at and here.at and new.at > here.at + _SAME_MOMENT):
                # An exported row that was edited, or a forced one: it is the importer's word, as of now.
                new = Statement(new.label, opinions=new.opinions, original_name=new.original_name)
        else:
            result.kept.append(Difference(sample.name, here.label, new.label))
            continue
        result.writes[sample.id] = new
    used = {
        label for each in result.writes.values() for label in (each.label, *(o.label for o in each.opinions))
    }
    names = sorted({name for label in used for name in label.classes})
    result.new_classes = sorted({class_key(name): name for name in names if not index.find(name)}.values())
    return result


def _plausible(at: datetime | None, saved_at: datetime | None) -> datetime | None:
    """No label is newer than its file. A local time read as UTC can seem so, and would beat every later one."""
    return saved_at if at is None or (saved_at and at > saved_at + _CLOCK_ERROR) else at


def carry_out(edit: Edit, planned: LabelPlan) -> None:
    for name in planned.new_classes:
        classes.add(edit, name)
    labels.write(edit, planned.writes)
