"""The arguments and options that commands share."""

import functools
import inspect
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from lofar_curator.cli.console import Format, say
from lofar_curator.model.filters import SampleFilter
from lofar_curator.model.labels import Actor

if TYPE_CHECKING:
    from lofar_curator.model.records import Change
    from lofar_curator.workspace import Workspace

WorkspacePath = Annotated[Path, Argument(metavar="WS", help="The workspace folder.")]
OutputFormat = Annotated[Format, Option("--format", case_sensitive=False, help="How to print the list.")]
WorkerCount = Annotated[
    int | None, Option("--workers", min=1, help="Worker processes. By default one a core, up to 8.")
]
Scheduler = Annotated[str | None, Option(help="Run on a Dask cluster: its address, or its scheduler file.")]
Out = Annotated[Path | None, Option(metavar="FILE", help="Write here instead of in the workspace.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the file that is there.")]


def command_group(description: str) -> Typer:
    # Plain help, because importing Rich to print it would triple the time that `--help` takes.
    return Typer(
        help=description,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def open_workspace(path: Path) -> "Workspace":
    from lofar_curator.workspace import Workspace

    return Workspace.open(path, actor=Actor(origin="cli"))


def report_change(change: "Change | None") -> None:
    say(f"Change {change.id}: {change.summary}" if change else "Nothing changed.")


def _filter_options(
    samples: Annotated[
        list[str] | None, Option("--sample", help="Only this sample. Filters can be repeated.")
    ] = None,
    states: Annotated[
        list[str] | None, Option("--state", help="unlabelled, normal, anomalous, unsure or disputed.")
    ] = None,
    classes: Annotated[list[str] | None, Option("--class", help="Only samples with this class.")] = None,
    observations: Annotated[list[str] | None, Option("--observation", help="Such as L785143.")] = None,
    sheets: Annotated[list[str] | None, Option("--sheet", help="Such as L785143_SAP000.")] = None,
    stations: Annotated[
        list[str] | None, Option("--station", help="A name, a pattern, core, remote or international.")
    ] = None,
    bands: Annotated[list[str] | None, Option("--band", help="LBA or HBA.")] = None,
    annotators: Annotated[list[str] | None, Option("--annotator", help="Who gave the label.")] = None,
    since: Annotated[
        datetime | None, Option(formats=["%Y-%m-%d"], help="Observed on or after this day.")
    ] = None,
    until: Annotated[
        datetime | None, Option(formats=["%Y-%m-%d"], help="Observed on or before this day.")
    ] = None,
    excluded: Annotated[
        bool | None, Option("--excluded/--not-excluded", help="Only those, or none of them.")
    ] = None,
    rechecked: Annotated[
        bool | None,
        Option("--rechecked/--not-rechecked", help="Whether a re-check pass confirmed the label."),
    ] = None,
) -> None:
    """Only this signature is used."""


def with_filters(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the sample filters as options. It receives them as one `SampleFilter`, `where`."""
    filters = inspect.signature(_filter_options).parameters

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        given = {name: arguments.pop(name) for name in filters}
        given |= {name: value.date() for name, value in given.items() if isinstance(value, datetime)}
        command(where=SampleFilter(**given), **arguments)

    own = [each for each in inspect.signature(command).parameters.values() if each.name != "where"]
    parameters = [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in (*own, *filters.values())]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
