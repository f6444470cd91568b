"""The `exclude` command."""

from typing import Annotated

from typer import Argument, Option

from lofar_curator.cli.console import Format, print_rows
from lofar_curator.cli.options import OutputFormat, WorkspacePath, open_workspace, report_change
from lofar_curator.errors import InvalidError


def exclude(
    ws: WorkspacePath,
    names: Annotated[
        list[str] | None, Argument(metavar="[NAME...]", help="Samples, stations or observations.")
    ] = None,
    reason: Annotated[str, Option(help="Why. Needed unless you list or lift.")] = "",
    lift: Annotated[bool, Option("--lift", help="Take these exclusions back.")] = False,
    output: OutputFormat = Format.TABLE,
) -> None:
    """Keep samples, stations or observations out of datasets.

    Without names, lists the exclusions. Nothing is deleted.
    """
    if (lift or reason) and not names:
        raise InvalidError("name the samples, stations or observations")
    with open_workspace(ws) as workspace:
        if names:
            report_change(workspace.lift_exclusion(names) if lift else workspace.exclude(names, reason))
        else:
            print_rows([vars(each) for each in workspace.exclusions()], ["scope", "target", "reason"], output)
