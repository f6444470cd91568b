"""History and undo."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from lofar_curator.app.schemas import Id, Name, Write, Written
from lofar_curator.app.state import Shared
from lofar_curator.catalogue import history
from lofar_curator.model.records import Change, ChangeKind

api = APIRouter(tags=["history"])


class Status(BaseModel):
    last_change: int
    data_version: str


class Undo(Write):
    change: Id | None = Field(None, description="By default, the annotator's last change that still stands.")


@api.get("/status")
def status(state: Shared) -> Status:
    """The newest change, which pages watch to learn of other people's work."""
    with state.read() as transaction:
        return Status(last_change=transaction.last_change(), data_version=state.data_version(transaction))


@api.get("/history")
def list_changes(
    state: Shared,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    before: Id | None = None,
    author: Name | None = None,
) -> list[Change]:
    """Changes, newest first."""
    with state.read() as transaction:
        return history.recent(transaction, limit, before=before, author=author)


@api.post("/undo")
def undo(state: Shared, body: Undo) -> Written:
    """Revert a change, leaving alone what was edited since."""
    return state.write(body, ChangeKind.UNDO, lambda edit: history.undo(edit, body.change))
