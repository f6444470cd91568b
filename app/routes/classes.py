"""Classes and their pinned examples."""

from fastapi import APIRouter

from lofar_curator.app.schemas import Name, Text, Write, Written
from lofar_curator.app.state import Shared
from lofar_curator.catalogue import aids, classes, samples
from lofar_curator.catalogue.database import Edit
from lofar_curator.model.records import ChangeKind, LabelClass

api = APIRouter(prefix="/classes", tags=["classes"])


class NewClass(Write):
    name: Name
    description: Text = ""
    hotkey: Text | None = None


class ClassEdit(Write):
    """What is left out stays as it is. An empty hotkey removes it."""

    name: Name
    new_name: Name | None = None
    description: Text | None = None
    hotkey: Text | None = None
    ignored: bool | None = None


class Merge(Write):
    name: Name
    into: Name


class Pin(Write):
    name: Name
    sample: Name
    pinned: bool = True


@api.get("")
def list_classes(state: Shared) -> list[LabelClass]:
    """The classes that can be given."""
    return state.workspace.classes()


@api.post("")
def add_class(state: Shared, body: NewClass) -> Written:
    """Add a class. Without a hotkey it takes the first free one."""
    return state.write(
        body, ChangeKind.CLASS, lambda edit: classes.add(edit, body.name, body.description, body.hotkey)
    )


@api.post("/edit")
def edit_class(state: Shared, body: ClassEdit) -> Written:
    """Rename, describe or ignore a class, or set its hotkey."""
    edits = body.model_dump(exclude=set(Write.model_fields))
    return state.write(body, ChangeKind.CLASS, lambda edit: classes.update(edit, **edits))


@api.post("/merge")
def merge_class(state: Shared, body: Merge) -> Written:
    """Make one class count as another."""
    return state.write(body, ChangeKind.CLASS, lambda edit: classes.merge(edit, body.name, body.into))


@api.post("/pin")
def pin_example(state: Shared, body: Pin) -> Written:
    """Pin a sample as an example of a class, or unpin it."""

    def work(edit: Edit) -> None:
        aids.pin(edit, body.name, samples.named(edit, body.sample), pinned=body.pinned)

    return state.write(body, ChangeKind.CLASS, work)
