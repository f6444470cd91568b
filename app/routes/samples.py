"""Reading samples, lists of them, and sheets."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from lofar_curator.app.schemas import Filters, Id, Name, SampleOut, Seen
from lofar_curator.app.state import Shared
from lofar_curator.catalogue import aids, history, labels, samples, sheets
from lofar_curator.catalogue.database import Transaction
from lofar_curator.model.filters import SampleFilter
from lofar_curator.model.grouping import in_station_order
from lofar_curator.model.labels import Statement
from lofar_curator.model.records import Change, Hint, Sample

api = APIRouter(tags=["samples"])


class ListQuery(Filters):
    as_of: Id | None = Field(
        None, description="List what matched after this change, so that the list holds still."
    )
    order: Literal["doubt"] | None = Field(
        None, description="The most doubtful labels first. By default, by name."
    )
    like: Name | None = Field(None, description="Instead, the samples most like this one first.")
    offset: Id = 0
    limit: int = Field(100, ge=1, le=1000)
    around: Name | None = Field(
        None, description="Centre the page on this sample, instead of using the offset."
    )
    count: bool = Field(True, description="With false, a page can come sooner, but without the total.")


class SampleList(BaseModel):
    total: int | None = Field(description="Can be null if `count` was false and more samples follow.")
    offset: int
    as_of: int
    seen: Seen
    samples: list[SampleOut]


class OpinionOut(BaseModel):
    annotator: str
    labels: list[str]


class Event(BaseModel):
    """A label or a note in a sample's history."""

    change: Change
    labels: list[str] | None = None
    annotator: str | None = None
    labelled_at: datetime | None = None
    opinions: list[OpinionOut] = []
    original_name: str | None = None
    note: str | None = None


class SampleDetail(BaseModel):
    seen: Seen
    sample: SampleOut
    hints: list[Hint]
    history: list[Event]


class SheetHint(BaseModel):
    hint: Hint
    samples: list[int]


class SheetDetail(BaseModel):
    name: str
    observation: str
    band: str
    start: datetime | None
    verified: bool
    seen: Seen
    data_version: str
    samples: list[SampleOut]
    hints: list[SheetHint]
    previous: str | None
    next: str | None
    next_unfinished: str | None = Field(description="The next other sheet that has unlabelled samples.")


@api.get("/samples")
def list_samples(state: Shared, query: Annotated[ListQuery, Query()]) -> SampleList:
    """A page of the samples that match, each with its current label."""
    with state.read() as transaction:
        newest = transaction.last_change()
        centre = samples.ids_of(transaction, [query.around])[0] if query.around else None
    as_of = newest if query.as_of is None else min(query.as_of, newest)
    first = None if query.count or query.around else query.offset + query.limit + 1
    ids = state.listing(query.as_filter(), as_of, query.order == "doubt", query.like, first)
    total = None if len(ids) == first else len(ids)
    offset = max(0, ids.index(centre) - query.limit // 2) if centre and centre in ids else query.offset
    with state.read() as transaction:
        page = [
            SampleOut.of(each) for each in samples.by_ids(transaction, ids[offset : offset + query.limit])
        ]
        return SampleList(
            total=total, offset=offset, as_of=as_of, seen=transaction.last_change(), samples=page
        )


@api.get("/sample")
def get_sample(state: Shared, name: Name) -> SampleDetail:
    """One sample, with its hints, notes and history, newest first."""
    with state.read() as transaction:
        sample = samples.named(transaction, name)
        return SampleDetail(
            seen=transaction.last_change(),
            sample=SampleOut.of(sample),
            hints=[hint for hint in aids.hints_for(transaction, sample.observation) if hint.covers(sample)],
            history=_events(transaction, sample),
        )


def _events(transaction: Transaction, sample: Sample) -> list[Event]:
    steps, notes = dict(labels.timeline(transaction, sample.id)), aids.notes_on(transaction, sample.id)
    changes = history.by_ids(transaction, [*steps, *notes]).values()
    return [
        _label_event(each, steps[each.id]) if each.id in steps else Event(change=each, note=notes[each.id])
        for each in changes
    ]


def _label_event(change: Change, statement: Statement) -> Event:
    return Event(
        change=change,
        labels=statement.label.words,
        annotator=statement.annotator,
        labelled_at=statement.at,
        opinions=[
            OpinionOut(annotator=each.annotator, labels=each.label.words) for each in statement.opinions
        ],
        original_name=statement.original_name,
    )


@api.get("/sheet")
def get_sheet(state: Shared, name: Name) -> SheetDetail:
    """The stations of one sub-array pointing, with what the fault log says of them."""
    with state.read() as transaction:
        sheet = sheets.named(transaction, name)
        members = in_station_order(samples.find(transaction, SampleFilter(sheets=[name])))
        hints = [
            SheetHint(hint=hint, samples=[each.id for each in members if hint.covers(each)])
            for hint in aids.hints_for(transaction, sheet.name.observation)
            if hint.sap in (None, sheet.name.sap)
        ]
        previous, following = sheets.beside(transaction, sheet)
        return SheetDetail(
            name=str(sheet.name),
            observation=sheet.name.observation,
            band=sheet.band,
            start=sheet.start,
            verified=sheet.verified,
            seen=transaction.last_change(),
            data_version=state.data_version(transaction),
            samples=[SampleOut.of(each) for each in members],
            hints=hints,
            previous=previous,
            next=following,
            next_unfinished=samples.next_unfinished_sheet(transaction, after=str(sheet.name)),
        )
