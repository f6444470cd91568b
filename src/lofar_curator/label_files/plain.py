"""The plain table: `sample` and `labels`, and optionally `annotator` and `labelled_at`."""

import csv
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import TextIO

from lofar_curator.errors import InvalidError
from lofar_curator.label_files.contents import Contents, Subject, Vote, parse_time
from lofar_curator.label_files.table import Row, Table
from lofar_curator.model.labels import BLANK_WORDS, CLASS_SEPARATORS, UNLABELLED, Label, Opinion, State
from lofar_curator.model.records import Sample
from lofar_curator.model.spreadsheet import guard

REQUIRED = ("sample", "labels")
HEADER = "sample,labels,annotator,labelled_at"
# `samples --format csv` lists only classes under `labels`, and has these under `state`.
_CLASSLESS = (State.NORMAL, State.UNSURE, State.DISPUTED)


def read(table: Table) -> Contents:
    contents = Contents("a plain table", is_ours=table.columns == HEADER.split(","))

    def parse(line: int, row: Row) -> None:
        words = [
            word
            for word in re.split(f"[{CLASS_SEPARATORS}\n]", row["labels"])
            if word.strip().lower() not in BLANK_WORDS
        ]
        if not words and (state := row.get("state", "").lower()) in _CLASSLESS:
            words = [state]
        if not words:
            return
        label = Label.parse(words)
        if not row["sample"]:
            raise InvalidError("it has a label but no sample")
        opinion = Opinion(row.get("annotator", ""), label, parse_time(row.get("labelled_at")))
        contents.votes.append(Vote(Subject.parse(row["sample"]), line, opinion))

    contents.unreadable = table.read(parse, list_column="labels")
    return contents


def write(file: TextIO, samples: Iterable[Sample]) -> None:
    """Unlabelled samples get a blank cell to fill in, and the present time, so that a label given later wins."""
    now = datetime.now(UTC)
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(HEADER.split(","))
    for sample in samples:
        label = "" if sample.label == UNLABELLED else str(sample.label)
        at = f"{sample.labelled_at or now:%Y-%m-%dT%H:%M:%S.%fZ}"
        writer.writerow(map(guard, (sample.name, label, sample.annotator or "", at)))
