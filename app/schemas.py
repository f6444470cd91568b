"""The shapes that several routes of the JSON API share."""

from datetime import date, datetime
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from lofar_curator.catalogue import labels
from lofar_curator.catalogue.database import Edit
from lofar_curator.model.filters import SampleFilter
from lofar_curator.model.labels import State
from lofar_curator.model.names import StationKind
from lofar_curator.model.records import Change, Sample
from lofar_curator.model.views import View

Name = Annotated[str, StringConstraints(min_length=1, max_length=300)]
Text = Annotated[str, StringConstraints(max_length=10_000)]
Id = Annotated[int, Field(ge=0, le=2**53)]
Choices = Annotated[list[Name], Field(max_length=500)]
Seen = Annotated[int, Field(description="The newest change at this moment. Send it back with a write.")]


class Write(BaseModel):
    """What every request that changes something may carry."""

    model_config = ConfigDict(extra="forbid")

    annotator: Name | None = Field(None, description="Who history names. By default, the server's user.")
    request_id: Name | None = Field(
        None, description="A request with an id that was seen before is not done again."
    )
    client: Name | None = Field(None, description="One browser tab. Its own writes never conflict.")
    view: View | None = Field(None, description="The view in which the decision was made.")


class Guarded(Write):
    seen: Id | None = Field(
        None, description="Answer 409 if someone else changed one of these labels after this change."
    )

    def check(self, edit: Edit, sample_ids: list[int]) -> None:
        if self.seen is not None:
            labels.require_unchanged(edit, sample_ids, self.seen)


class Written(BaseModel):
    change: Change | None = Field(description="Null if everything was already so.")


class Filters(BaseModel):
    """The sample filters, under the names of the command line's options."""

    model_config = ConfigDict(extra="forbid", populate_by_name=True)

    sample: Choices = []
    state: Choices = Field([], description=", ".join(State))
    classes: Choices = Field([], alias="class")
    observation: Choices = []
    sheet: Choices = []
    station: Choices = []
    band: Choices = []
    annotator: Choices = []
    since: date | None = None
    until: date | None = None
    excluded: bool | None = None
    rechecked: bool | None = None

    def as_filter(self) -> SampleFilter:
        return SampleFilter(
            samples=self.sample,
            states=self.state,
            classes=self.classes,
            observations=self.observation,
            sheets=self.sheet,
            stations=self.station,
            bands=self.band,
            annotators=self.annotator,
            since=self.since,
            until=self.until,
            excluded=self.excluded,
            rechecked=self.rechecked,
        )


class SampleOut(BaseModel):
    id: int
    sample: str
    observation: str
    sheet: str
    station: str
    kind: StationKind
    verified: bool
    state: State
    labels: list[str]
    annotator: str | None
    labelled_at: datetime | None
    excluded: str | None = Field(description="The reason, if the sample is excluded.")
    missing_share: float
    times: int
    frequencies: int

    @classmethod
    def of(cls, sample: Sample) -> Self:
        return cls(
            id=sample.id,
            sample=sample.name,
            observation=sample.observation,
            sheet=str(sample.sheet.name),
            station=sample.station,
            kind=StationKind.of(sample.station),
            verified=sample.sheet.verified,
            state=sample.state,
            labels=sample.labels,
            annotator=sample.annotator,
            labelled_at=sample.labelled_at,
            excluded=sample.exclusion,
            missing_share=sample.array.missing_share,
            times=sample.array.n_times,
            frequencies=sample.array.n_frequencies,
        )
