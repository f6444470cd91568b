"""Second looks. A verdict belongs to the label that was looked at, and lapses when that label changes."""

from collections.abc import Sequence
from enum import StrEnum

from sqlalchemy import ColumnElement, exists, func, select

from lofar_curator.catalogue import facts
from lofar_curator.catalogue.database import Edit
from lofar_curator.catalogue.facts import among
from lofar_curator.catalogue.tables import labels, samples, verdicts

_NO_LABEL = 0


class Kind(StrEnum):
    RECHECK = "recheck"
    REVIEW = "review"
    SUGGESTION = "suggestion"
    OBSERVATION = "observation"


def record(edit: Edit, kind: Kind, sample_ids: Sequence[int], *, kept: bool) -> None:
    """Attach a verdict to the labels that these samples have now. `kept` is false if they were found wrong."""
    query = select(labels.c.sample_id, facts.version(labels))
    rows = edit.execute(query.where(facts.current(labels), among(labels.c.sample_id, sample_ids)))
    versions = dict.fromkeys(sample_ids, _NO_LABEL) | {row[0]: row[1] for row in rows}
    withdraw(edit, kind, sample_ids)
    facts.add(
        edit,
        verdicts,
        [
            {"sample_id": sample_id, "kind": kind.value, "label_version": version, "kept": kept}
            for sample_id, version in versions.items()
        ],
    )


def withdraw(edit: Edit, kind: Kind, sample_ids: Sequence[int]) -> int:
    return facts.retire(
        edit, verdicts, verdicts.c.kind == kind.value, among(verdicts.c.sample_id, sample_ids)
    )


def stands(kind: Kind, as_of: int | None = None) -> ColumnElement[bool]:
    """True for a row of `samples.with_labels` whose label has had a verdict of this kind."""
    return exists().where(
        verdicts.c.sample_id == samples.c.id,
        verdicts.c.kind == kind.value,
        verdicts.c.label_version == func.coalesce(facts.version(labels), _NO_LABEL),
        facts.current(verdicts, as_of),
    )
