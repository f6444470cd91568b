"""Finding samples. With `as_of`, a query sees the workspace as it was just after that change."""

import json
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, time

from sqlalchemy import ColumnElement, FromClause, UnaryExpression, and_, false, func, not_, or_, select
from sqlalchemy.sql.operators import custom_op

from lofar_curator.catalogue import exclusions, facts, sheets, tables, verdicts
from lofar_curator.catalogue.classes import ClassIndex
from lofar_curator.catalogue.database import Transaction
from lofar_curator.catalogue.facts import among
from lofar_curator.catalogue.tables import labels, samples
from lofar_curator.errors import NotFoundError
from lofar_curator.model.filters import EVERYTHING, SampleFilter
from lofar_curator.model.labels import State
from lofar_curator.model.names import station_matches
from lofar_curator.model.records import Sample, StoredArray
from lofar_curator.model.wording import did_you_mean, some

SECONDS_A_DAY = 86_400


def with_labels(as_of: int | None = None) -> FromClause:
    return samples.outerjoin(labels, and_(labels.c.sample_id == samples.c.id, facts.current(labels, as_of)))


def find(
    transaction: Transaction, where: SampleFilter = EVERYTHING, as_of: int | None = None
) -> list[Sample]:
    """The matching samples, in order of name."""
    return _load(transaction, conditions(transaction, where, as_of), as_of)


def by_ids(transaction: Transaction, ids: Sequence[int]) -> list[Sample]:
    """In the order given."""
    found = {sample.id: sample for sample in _load(transaction, [among(samples.c.id, ids)], None)}
    if unknown := [str(id_) for id_ in ids if id_ not in found]:
        raise NotFoundError(f"there is no sample with the id {some(unknown)}")
    return [found[id_] for id_ in ids]


def named(transaction: Transaction, name: str) -> Sample:
    return by_ids(transaction, ids_of(transaction, [name]))[0]


def ids_of(transaction: Transaction, names: Iterable[str]) -> list[int]:
    """The ids of samples that must all exist."""
    wanted = {name.lower(): name for name in names}
    query = select(samples.c.name, samples.c.id).where(among(samples.c.name, wanted.values()))
    found = {name.lower(): id_ for name, id_ in transaction.execute(query)}
    if unknown := [name for key, name in wanted.items() if key not in found]:
        nearby = select(samples.c.name).where(samples.c.name >= unknown[0][:-4]).order_by(samples.c.name)
        hint = did_you_mean(unknown[0], transaction.execute(nearby.limit(100)).scalars())
        raise NotFoundError(f"there is no sample {some(unknown)}{hint}")
    return [found[key] for key in wanted]


def matching_ids(
    transaction: Transaction, where: SampleFilter, as_of: int | None = None, first: int | None = None
) -> list[int]:
    """The ids that `find` would return, or only the `first` so many, at a fraction of its cost."""
    needs_labels = where.states or where.classes or where.annotators or where.rechecked is not None
    query = select(samples.c.id).select_from(with_labels(as_of) if needs_labels else samples)
    # The first few of a broad filter are found sooner by going through the names than by sorting all its matches.
    by_name = first is not None and not (where.observations or where.sheets)
    query = query.where(*conditions(transaction, where, as_of, indexed=not by_name))
    ordered = query.order_by(samples.c.name).limit(first).subquery()
    ids: list[int] = json.loads(transaction.execute(select(func.json_group_array(ordered.c.id))).scalar_one())
    return ids


def next_unfinished_sheet(transaction: Transaction, after: str = "") -> str | None:
    """The next sheet with an unlabelled sample that is not excluded, going round to the first."""
    sheet = tables.sheets.c
    waiting = select(samples.c.id).select_from(with_labels()).where(samples.c.sheet_id == sheet.id)
    waiting = waiting.where(labels.c.sample_id.is_(None), not_(exclusions.applies()))
    query = select(sheet.name).where(waiting.exists()).order_by(sheet.name).limit(1)
    found = (
        transaction.execute(query.where(side)).scalar() for side in (sheet.name > after, sheet.name < after)
    )
    return next(filter(None, found), None)


def stations(transaction: Transaction) -> list[str]:
    """Hops through the index from one name to the next, where DISTINCT would read all of it."""
    hops = select(func.min(samples.c.station).label("station")).cte(recursive=True)
    following = (
        select(func.min(samples.c.station)).where(samples.c.station > hops.c.station).scalar_subquery()
    )
    hops = hops.union_all(select(following).where(hops.c.station.is_not(None)))
    return [name for name in transaction.execute(select(hops.c.station)).scalars() if name is not None]


def conditions(
    transaction: Transaction, where: SampleFilter, as_of: int | None = None, *, indexed: bool = True
) -> list[ColumnElement[bool]]:
    """A filter as SQL over `with_labels(as_of)`. Unless `indexed`, SQLite cannot start from a station or sheet."""
    station, sheet_id = (
        column if indexed else UnaryExpression(column, operator=custom_op("+"))
        for column in (samples.c.station, samples.c.sheet_id)
    )
    found: list[ColumnElement[bool]] = []
    # Left out when it would pass every sample, so that a list can be read from the indexes alone.
    newest = select(samples.c.change_id).order_by(samples.c.id.desc()).limit(1)
    if as_of is not None and (transaction.execute(newest).scalar() or 0) > as_of:
        found.append(samples.c.change_id <= as_of)
    if where.samples:
        found.append(among(samples.c.name, where.samples))
    if where.stations:
        known = stations(transaction)
        matched = (name for name in known if any(station_matches(name, each) for each in where.stations))
        found.append(among(station, matched))
    if on_sheets := _sheet_conditions(where):
        found.append(sheet_id.in_(select(tables.sheets.c.id).where(*on_sheets)))
    if where.states:
        found.append(func.coalesce(labels.c.state, State.UNLABELLED.value).in_(set(where.states)))
    if where.classes:
        class_ids = ClassIndex(transaction, as_of).ids_counting_as(where.classes)
        found.append(or_(false(), *(func.instr(labels.c.class_ids, f",{id_},") > 0 for id_ in class_ids)))
    if where.annotators:
        found.append(among(labels.c.annotator, where.annotators))
    if where.excluded or (where.excluded is False and exclusions.any_stand(transaction, as_of)):
        found.append(exclusions.applies(as_of) if where.excluded else not_(exclusions.applies(as_of)))
    if where.rechecked is not None:
        kinds = [verdicts.recheck_of(ClassIndex(transaction, as_of), name) for name in where.classes]
        confirmed = or_(*(verdicts.stands(kind, as_of) for kind in kinds or [verdicts.ANY_RECHECK]))
        found.append(confirmed if where.rechecked else not_(confirmed))
    return found


def _sheet_conditions(where: SampleFilter) -> list[ColumnElement[bool]]:
    sheet = tables.sheets.c
    lists = (
        (
            sheet.observation,
            [*where.observations, *(f"L{each}" for each in where.observations if each.isdigit())],
        ),
        (sheet.name, where.sheets),
        (sheet.band, where.bands),
    )
    found = [among(column, values) for column, values in lists if values]
    if where.since:
        found.append(sheet.start >= _midnight(where.since))
    if where.until:
        found.append(sheet.start < _midnight(where.until) + SECONDS_A_DAY)
    return found


def _midnight(day: date) -> float:
    return datetime.combine(day, time(), UTC).timestamp()


def _load(transaction: Transaction, where: list[ColumnElement[bool]], as_of: int | None) -> list[Sample]:
    sample, label = samples.c, labels.c
    query = select(
        *(sample.id, sample.name, sample.sheet_id, sample.station),
        *(label.state, label.class_ids, facts.version(labels), label.annotator, label.at),
        *(sample.block, sample.row, sample.digest, sample.n_times, sample.n_frequencies),
        *(sample.polarisations, sample.missing_share),
    )
    rows = transaction.execute(
        query.select_from(with_labels(as_of)).where(*where).order_by(sample.name)
    ).all()
    sheet_of = sheets.by_id(transaction, {row[2] for row in rows})
    index = ClassIndex(transaction, as_of)
    reason_for = exclusions.reason_finder(transaction, as_of)
    products = {text: tuple(text.split(",")) for text in {row[-2] for row in rows}}
    return [
        Sample(
            id_,
            name,
            sheet_of[sheet_id],
            station,
            StoredArray(block, row, digest, n_times, n_frequencies, products[polarisations], missing_share),
            index.decode(state, class_ids),
            version,
            annotator,
            None if at is None else facts.moment(at),
            reason_for(name, station, sheet_of[sheet_id].name.observation),
        )
        for (
            id_, name, sheet_id, station, state, class_ids, version, annotator, at,
            block, row, digest, n_times, n_frequencies, polarisations, missing_share,
        ) in rows
    ]  # fmt: skip
