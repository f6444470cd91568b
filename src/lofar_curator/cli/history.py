"""Commands for history and undo."""

from typing import Annotated

from typer import Argument, Option

from lofar_curator.cli.console import Format, print_rows
from lofar_curator.cli.options import OutputFormat, WorkspacePath, open_workspace, report_change


def history(
    ws: WorkspacePath,
    limit: Annotated[int, Option(min=0, max=10**9, help="How many changes; 0 for all.")] = 30,
    output: OutputFormat = Format.TABLE,
) -> None:
    """Show who changed what and when, newest first."""
    with open_workspace(ws) as workspace:
        rows = [vars(change) for change in workspace.history(limit or None)]
    columns = ["id", "at", "author", "origin", "view", "kind", "undone", "summary"]
    print_rows(rows, columns, output, ["id", "at", "author", "origin", "undone", "summary"])


def undo(
    ws: WorkspacePath,
    change: Annotated[
        int | None, Argument(metavar="[CHANGE]", help="An id from `history`. By default, your last change.")
    ] = None,
) -> None:
    """Undo a change, leaving alone what was edited since."""
    with open_workspace(ws) as workspace:
        report_change(workspace.undo(change))
