"""Importing a label file as one undoable change."""

import os
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from difflib import get_close_matches
from pathlib import Path

from lofar_curator.catalogue import aids, imports, labels
from lofar_curator.catalogue.classes import ClassIndex
from lofar_curator.catalogue.database import Edit, Transaction
from lofar_curator.catalogue.imports import LabelPlan
from lofar_curator.errors import InputError, InvalidError
from lofar_curator.label_files import evidence
from lofar_curator.label_files.contents import Contents, Vote, settle
from lofar_curator.label_files.evidence import Agreement
from lofar_curator.label_files.matching import match
from lofar_curator.label_files.reading import read_file
from lofar_curator.model.labels import STATE_WORDS, Statement, class_key
from lofar_curator.model.names import StationReading
from lofar_curator.model.records import Change, ChangeKind, Hint, Sample
from lofar_curator.model.wording import count
from lofar_curator.workspace import Workspace

SLIP_LIKENESS = 0.87
WHICH_STATIONS = """its labels name Adder plots. Under Python 2.7 Adder drew one station's data under \
another's name, and the file cannot tell whether these plots were made that way.

{table}

Pass --stations adder-py27 to move each label to the station that its plot showed, or --stations as-named \
if the plots were made under Python 3 or by lofar-curate. Import the operators' fault log first for more \
evidence. Nothing was changed."""


@dataclass
class ImportReport:
    """`unmatched` has the reason for each name that found no sample. `change` is None if nothing changed."""

    format: str
    unreadable: list[str]
    labels: LabelPlan = field(default_factory=LabelPlan)
    new_hints: list[Hint] = field(default_factory=list)
    unmatched: dict[str, str] = field(default_factory=dict)
    evidence: list[Agreement] = field(default_factory=list)
    change: Change | None = None

    @property
    def complete(self) -> bool:
        """Whether all of the file could be read and placed."""
        return not (self.unreadable or self.unmatched)


def import_labels(
    workspace: Workspace,
    file: str | os.PathLike[str],
    *,
    stations: StationReading | str | None = None,
    dry_run: bool = False,
    overwrite: bool = False,
) -> ImportReport:
    """A label here that is newer than the file's is kept, unless `overwrite` is set."""
    path, stations = Path(file).expanduser(), StationReading.parse(stations) if stations else None
    with workspace.catalogue.read() as transaction:
        index = ClassIndex(transaction)
    contents = read_file(path, () if index.find("other") else ("other",))
    _drop_slips(contents, index)
    report = ImportReport(contents.format, contents.unreadable)
    on_plots = any(vote.subject.on_plot for vote in contents.votes)
    if stations == StationReading.ADDER_PY27 and contents.is_ours and not on_plots:
        raise InputError(path, "lofar-curate exported it, so its station names are true and need no repair")
    if on_plots and (dry_run or stations is None):
        with workspace.catalogue.read() as transaction:
            report.evidence = [
                evidence.weigh(transaction, contents.votes, reading) for reading in StationReading
            ]
        if stations is None and not any(each.matched[0] for each in report.evidence):
            raise InputError(
                path,
                "none of its samples is in the workspace; ingest their data first, "
                "and then give --stations as-named or --stations adder-py27",
            )
        if stations is None:
            raise InputError(path, WHICH_STATIONS.format(table=evidence.describe(report.evidence)))
    saved_at = min(datetime.fromtimestamp(path.stat().st_mtime, UTC), datetime.now(UTC))

    client = f"file {path.resolve()}"

    def plan(transaction: Transaction) -> None:
        offered, report.unmatched = _offers(transaction, contents, stations or StationReading.AS_NAMED)
        report.labels = imports.plan(
            transaction,
            offered,
            saved_at=saved_at,
            overwrite=overwrite,
            own=labels.written_by(transaction, client),
        )
        report.new_hints = aids.new_hints(transaction, contents.hints)

    def carry_out(edit: Edit) -> None:
        plan(edit)
        imports.carry_out(edit, report.labels)
        aids.add_hints(edit, report.new_hints)
        what = (
            count(len(report.new_hints), "hint")
            if contents.hints
            else count(len(report.labels.writes), "label")
        )
        edit.summary = f"Imported {what} from {path.name}" + (f" ({stations})" if stations else "")

    try:
        if dry_run:
            with workspace.catalogue.read() as transaction:
                plan(transaction)
        else:
            report.change = workspace.change(
                ChangeKind.IMPORT, carry_out, replace(workspace.actor, client=client)
            )
    except InvalidError as error:
        raise InputError(path, f"{error}. Nothing was changed.") from error
    return report


def _drop_slips(contents: Contents, index: ClassIndex) -> None:
    """A typed word that is nearly a known one must not become a class, and replace a good label with it."""
    known = [*STATE_WORDS, *(class_key(each.name) for each in index.active)]
    slips = {}
    for name in {
        name for vote in contents.votes for name in vote.opinion.label.classes if not index.find(name)
    }:
        if close := get_close_matches(class_key(name)[:200], known, n=1, cutoff=SLIP_LIKENESS):
            slips[name] = f"did you mean {close[0]}?"
        elif all(map(index.find, name.split())) or not any(map(str.isalnum, name)):
            slips[name] = "write classes, with ; between them, or normal or unsure."
    for vote in contents.votes:
        for name in vote.opinion.label.classes & slips.keys():
            advice = f"there is no class {name!r}; {slips[name]} If it is meant, add it with `classes add`"
            contents.unreadable.append(f"{vote.subject.name}: {advice}")
    doubtful = {vote.subject for vote in contents.votes if vote.opinion.label.classes & slips.keys()}
    contents.votes = [vote for vote in contents.votes if vote.subject not in doubtful]


def _offers(
    transaction: Transaction, contents: Contents, reading: StationReading
) -> tuple[dict[Sample, Statement], dict[str, str]]:
    matches = match(transaction, {vote.subject for vote in contents.votes}, reading)
    index = ClassIndex(transaction)
    canonical = {label: index.canonical(label) for label in {vote.opinion.label for vote in contents.votes}}
    votes: dict[Sample, list[Vote]] = defaultdict(list)
    for vote in contents.votes:
        if (label := canonical[vote.opinion.label]) != vote.opinion.label:
            vote = replace(vote, opinion=replace(vote.opinion, label=label))
        for sample in matches.samples.get(vote.subject, []):
            votes[sample].append(vote)
    offered = {sample: settle(cast) for sample, cast in votes.items()}
    if reading is StationReading.ADDER_PY27:
        offered = {
            sample: replace(each, original_name=votes[sample][0].subject.name)
            for sample, each in offered.items()
        }
    return offered, dict(sorted(matches.unmatched.items()))
