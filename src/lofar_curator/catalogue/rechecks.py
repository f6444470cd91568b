"""Re-check passes: a second look at every sample of one class, which can stop and resume."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import func, not_, select

from lofar_curator.catalogue import exclusions, facts, filtering, labels, samples, tables, verdicts
from lofar_curator.catalogue.classes import ClassIndex
from lofar_curator.catalogue.database import Edit, Transaction
from lofar_curator.model.filters import SampleFilter
from lofar_curator.model.labels import Label, State
from lofar_curator.model.wording import count


def members(name: str) -> SampleFilter:
    """The samples that the pass over a class, or over `normal`, walks."""
    return (
        SampleFilter(states=[name], excluded=False)
        if name == State.NORMAL
        else SampleFilter(classes=[name], excluded=False)
    )


def record(edit: Edit, name: str, confirmed: Sequence[int], wrong: Sequence[int]) -> None:
    """The wrong ones become unsure, which keeps them out of datasets until they are relabelled."""
    labels.assign(edit, wrong, Label(State.UNSURE))
    names = [each.name for each in samples.by_ids(edit, confirmed)]
    confirmed = samples.matching_ids(edit, replace(members(name), samples=names)) if names else []
    verdicts.record(edit, verdicts.recheck_of(ClassIndex(edit), name), confirmed, kept=True)
    edit.summary = (
        f"Re-check of {name}: confirmed {count(len(confirmed), 'label')}, marked {len(wrong):,} as wrong"
    )


def restart(edit: Edit, name: str) -> None:
    verdicts.withdraw(
        edit, verdicts.recheck_of(ClassIndex(edit), name), samples.matching_ids(edit, members(name))
    )
    edit.summary = f"Started the re-check of {name} again"


def confirmed_counts(transaction: Transaction) -> Counter[str]:
    """By class, and for `normal`."""
    index, verdict = ClassIndex(transaction), tables.verdicts.c
    of_this_label = (verdict.sample_id == tables.samples.c.id) & (
        verdict.label_version == facts.version(tables.labels)
    )
    query = select(verdict.kind, func.count()).select_from(
        filtering.with_labels().join(tables.verdicts, of_this_label)
    )
    query = query.where(facts.current(tables.verdicts), not_(exclusions.applies())).group_by(verdict.kind)
    by_kind = {row[0]: row[1] for row in transaction.execute(query)}
    names = [State.NORMAL.value, *(each.name for each in index.active)]
    return Counter({name: by_kind.get(verdicts.recheck_of(index, name), 0) for name in names})
