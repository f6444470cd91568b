"""Decisions about samples: labels, re-checks, notes and exclusions."""

from fastapi import APIRouter
from pydantic import Field

from lofar_curator.app.schemas import Choices, Filters, Guarded, Id, Name, Text, Write, Written
from lofar_curator.app.state import Shared
from lofar_curator.catalogue import aids, exclusions, labels, rechecks, samples
from lofar_curator.catalogue.database import Edit
from lofar_curator.catalogue.labels import Mode
from lofar_curator.errors import InvalidError
from lofar_curator.model.labels import Label
from lofar_curator.model.records import ChangeKind, Exclusion

api = APIRouter(tags=["labels"])


class Labelling(Guarded):
    samples: list[Name] | None = None
    matching: Filters | None = Field(None, description="Instead of `samples`: all that match, as of `as_of`.")
    as_of: Id | None = None
    labels: Choices = Field(description="Classes, or one of normal, unsure and unlabelled.")
    mode: Mode = Mode.SET


class Recheck(Guarded):
    name: Name = Field(description="The class of the pass, or normal.")
    confirmed: list[Name] = Field([], description="Their labels stand.")
    wrong: list[Name] = Field([], description="These become unsure.")


class Restart(Write):
    name: Name = Field(description="A class, or normal.")


class Note(Write):
    sample: Name
    text: Text


class Excluding(Write):
    names: list[Name] = Field(min_length=1, description="Samples, stations or observations.")
    reason: Text = ""
    lift: bool = Field(False, description="Take these exclusions back.")


@api.post("/labels")
def label(state: Shared, body: Labelling) -> Written:
    """Label any number of samples as one change."""
    parsed = Label.parse(body.labels)
    if (body.samples is None) == (body.matching is None):
        raise InvalidError("give either `samples` or `matching`")

    if body.matching and [] in body.matching.model_dump(exclude_unset=True).values():
        raise InvalidError(
            "an empty list in `matching` would match every sample; leave it out if you mean that"
        )

    def work(edit: Edit) -> None:
        if body.matching is None:
            ids = samples.ids_of(edit, body.samples or [])
        else:
            ids = samples.matching_ids(edit, body.matching.as_filter(), body.as_of)
        body.check(edit, ids)
        labels.assign(edit, ids, parsed, body.mode)

    return state.write(body, ChangeKind.LABEL, work)


@api.post("/rechecks")
def recheck(state: Shared, body: Recheck) -> Written:
    """Record a second look at some labels."""

    def work(edit: Edit) -> None:
        confirmed, wrong = samples.ids_of(edit, body.confirmed), samples.ids_of(edit, body.wrong)
        body.check(edit, confirmed + wrong)
        rechecks.record(edit, body.name, confirmed, wrong)

    return state.write(body, ChangeKind.REVIEW, work)


@api.post("/rechecks/restart")
def restart_recheck(state: Shared, body: Restart) -> Written:
    """Forget which samples of a class were confirmed."""
    return state.write(body, ChangeKind.REVIEW, lambda edit: rechecks.restart(edit, body.name))


@api.post("/notes")
def add_note(state: Shared, body: Note) -> Written:
    """Add a note to a sample."""
    return state.write(
        body, ChangeKind.NOTE, lambda edit: aids.add_note(edit, samples.named(edit, body.sample), body.text)
    )


@api.get("/exclusions")
def list_exclusions(state: Shared) -> list[Exclusion]:
    """What is excluded, and why."""
    return state.workspace.exclusions()


@api.post("/exclusions")
def exclude(state: Shared, body: Excluding) -> Written:
    """Exclude samples, stations or observations, or lift their exclusions."""

    def work(edit: Edit) -> None:
        if body.lift:
            exclusions.lift(edit, body.names)
        else:
            exclusions.exclude(edit, body.names, body.reason)

    return state.write(body, ChangeKind.EXCLUSION, work)
