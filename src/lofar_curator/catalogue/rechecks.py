"""Re-check passes: a second look at every sample of one class, which can stop and resume."""

from collections import Counter
from collections.abc import Sequence

from sqlalchemy import func, not_, select

from lofar_curator.catalogue import exclusions, labels, samples, tables, verdicts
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


def record(edit: Edit, confirmed: Sequence[int], wrong: Sequence[int]) -> None:
    """The wrong ones become unsure, which keeps them out of datasets until they are relabelled."""
    labels.assign(edit, wrong, Label(State.UNSURE))
    verdicts.record(edit, verdicts.Kind.RECHECK, confirmed, kept=True)
    edit.summary = f"Re-check: confirmed {count(len(confirmed), 'label')}, marked {len(wrong):,} as wrong"


def restart(edit: Edit, name: str) -> None:
    verdicts.withdraw(edit, verdicts.Kind.RECHECK, samples.matching_ids(edit, members(name)))
    edit.summary = f"Started the re-check of {name} again"


def confirmed_counts(transaction: Transaction) -> Counter[str]:
    """By class, and for `normal`."""
    index, groups = ClassIndex(transaction), (tables.labels.c.state, tables.labels.c.class_ids)
    query = select(*groups, func.count()).select_from(samples.with_labels()).group_by(*groups)
    counts = Counter[str]()
    for state, class_ids, number in transaction.execute(
        query.where(verdicts.stands(verdicts.Kind.RECHECK), not_(exclusions.applies()))
    ):
        counts.update(dict.fromkeys(index.decode(state, class_ids).words, number))
    return counts
