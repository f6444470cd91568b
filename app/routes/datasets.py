"""Previewing, building, comparing and downloading datasets."""

from collections import Counter
from datetime import datetime
from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, ConfigDict, Field

from lofar_curator.app.rendering import render
from lofar_curator.app.schemas import Name
from lofar_curator.app.state import Shared
from lofar_curator.builder import versions
from lofar_curator.builder.recipe import Recipe
from lofar_curator.errors import NotFoundError
from lofar_curator.jobs import JobStatus

api = APIRouter(prefix="/datasets", tags=["datasets"])
pages = APIRouter()

MOST_DIFFERENCES = 500


class Order(BaseModel):
    model_config = ConfigDict(extra="forbid")

    recipe: Recipe = Recipe()
    fresh_split: bool = False
    dry_run: bool = False
    annotator: Name | None = None


class VersionOut(BaseModel):
    title: str
    created: datetime
    author: str
    samples: int
    digest: str
    recipe: Recipe
    megabytes: float | None = Field(description="Null if the file is gone.")


class Comparison(BaseModel):
    totals: dict[str, int]
    recipe_changes: list[str]
    differences: list[versions.Difference] = Field(description=f"The first {MOST_DIFFERENCES}.")


@api.get("")
def list_versions(state: Shared) -> list[VersionOut]:
    """Newest first."""
    return [
        VersionOut(
            title=each.title,
            created=each.manifest.created,
            author=each.manifest.author,
            samples=each.manifest.size,
            digest=each.digest,
            recipe=each.manifest.recipe,
            megabytes=each.path.stat().st_size / 1e6 if versions.holds(each.path, each.manifest) else None,
        )
        for each in reversed(versions.list_versions(state.workspace))
    ]


@api.post("")
def start_build(state: Shared, order: Order) -> JobStatus:
    """Start the job `build`. When it is done, its message is a JSON summary of the dataset."""
    target = f"lofar_curator.builder.jobs:{'preview' if order.dry_run else 'build'}"
    arguments = order.model_dump(mode="json", include={"recipe", "fresh_split"})
    return state.jobs.start("build", target, arguments, order.annotator or state.workspace.actor.name)


@api.get("/diff")
def compare(state: Shared, before: Name, after: Name) -> Comparison:
    """What was added, removed, relabelled and moved."""
    differences = versions.diff(state.workspace, before, after)
    return Comparison(
        totals=dict(Counter(each.change for each in differences)),
        recipe_changes=versions.recipe_changes(state.workspace, before, after),
        differences=differences[:MOST_DIFFERENCES],
    )


@api.get("/download", response_class=FileResponse)
def download(
    state: Shared, version: Name, part: Literal["data", "datasheet", "examples"] = "data"
) -> FileResponse:
    """A version's HDF5 file, its data sheet, or the sheet's picture."""
    found = versions.find_version(state.workspace, version)
    path = dict(
        zip(("data", "datasheet", "examples"), (found.path, *versions.companions(found.path)), strict=True)
    )[part]
    if not (versions.holds(found.path, found.manifest) and path.is_file()):
        raise NotFoundError(f"{path} is gone; `lofar-curate datasets rebuild` writes it again")
    return FileResponse(path, filename=path.name)


@pages.get("/datasets")
def datasets(request: Request, state: Shared) -> Response:
    built = versions.list_versions(state.workspace)
    latest = built[-1].manifest.recipe.model_dump_json() if built else None
    return render(request, state, "datasets.html", latest=latest)
