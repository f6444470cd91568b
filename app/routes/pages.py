"""The labelling screens."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse

from lofar_curator.app.rendering import link, render
from lofar_curator.app.schemas import Id
from lofar_curator.app.state import Shared
from lofar_curator.catalogue import filtering, history, progress, rechecks, samples, sheets
from lofar_curator.catalogue.classes import HOTKEYS
from lofar_curator.model.labels import State

pages = APIRouter()

ROWS_A_PAGE = 100


@pages.get("/")
def overview(
    request: Request, state: Shared, page: Annotated[int, Query(ge=1)] = 1, show: str = "all"
) -> Response:
    with state.read() as transaction:
        whole, by_sheet = progress.counts(transaction)
        rows = [(sheet, by_sheet[id_]) for id_, sheet in sheets.by_id(transaction).items() if id_ in by_sheet]
    unfinished = [row for row in rows if row[1].states[State.UNLABELLED]]
    listed = unfinished if show == "unfinished" else rows
    return render(
        request,
        state,
        "overview.html",
        counts=whole,
        observations=len({sheet.name.observation for sheet, _ in rows}),
        unfinished=unfinished,
        rows=listed[(page - 1) * ROWS_A_PAGE : page * ROWS_A_PAGE],
        page=page,
        pages=-(-len(listed) // ROWS_A_PAGE),
        show=show,
        exclusions=state.workspace.exclusions(),
    )


@pages.get("/sheet")
def sheet(request: Request, state: Shared, name: str = "") -> Response:
    with state.read() as transaction:
        if not name:
            first = samples.next_unfinished_sheet(transaction) or next(
                (each.name for each in sheets.by_id(transaction).values()), None
            )
            return RedirectResponse(link("sheet", {"name": first}) if first else "./", 303)
        sheets.named(transaction, name)
    return render(request, state, "sheet.html")


@pages.get("/inspector")
def inspector(request: Request, state: Shared, name: str) -> Response:
    state.workspace.sample(name)
    return render(request, state, "inspector.html")


@pages.get("/gallery")
def gallery(request: Request, state: Shared) -> Response:
    with state.read() as transaction:
        stations = filtering.stations(transaction)
        observations = sheets.observations(transaction)
    return render(
        request, state, "gallery.html", states=list(State), stations=stations, observations=observations
    )


@pages.get("/recheck")
def recheck(request: Request, state: Shared, name: str = "") -> Response:
    with state.read() as transaction:
        if name:
            total = len(samples.matching_ids(transaction, rechecks.members(name)))
        else:
            (whole, _), confirmed = progress.counts(transaction), rechecks.confirmed_counts(transaction)
    if name:
        return render(request, state, "recheck.html", name=name, total=total)
    totals = {State.NORMAL.value: whole.states[State.NORMAL], **dict(whole.classes.most_common())}
    return render(request, state, "passes.html", totals=totals, confirmed=confirmed)


@pages.get("/classes")
def classes(request: Request, state: Shared) -> Response:
    with state.read() as transaction:
        whole, _ = progress.counts(transaction)
    return render(request, state, "classes.html", counts=whole.classes, hotkeys=HOTKEYS)


@pages.get("/history")
def changes(request: Request, state: Shared, before: Id | None = None, author: str = "") -> Response:
    with state.read() as transaction:
        listed = history.recent(transaction, ROWS_A_PAGE + 1, before=before, author=author)
    older = listed[ROWS_A_PAGE - 1].id if len(listed) > ROWS_A_PAGE else None
    return render(
        request,
        state,
        "history.html",
        changes=listed[:ROWS_A_PAGE],
        older=older,
        before=before,
        author=author,
    )
