"""The two programs."""

import sys
from typing import Annotated

from typer import Exit, Option, Typer

from lofar_curator.cli import classes, data, history, labels, scoring, serving
from lofar_curator.cli.console import say
from lofar_curator.cli.options import command_group
from lofar_curator.errors import CuratorError

curate_commands = command_group("Turn LOFAR autocorrelation spectrograms into labelled anomaly datasets.")
for command in (
    serving.demo,
    data.ingest,
    serving.serve,
    data.samples,
    data.plot,
    scoring.score,
    scoring.suspects,
    scoring.evaluate,
    history.exclude,
    history.history,
    history.undo,
):
    curate_commands.command()(command)
curate_commands.add_typer(labels.commands, name="labels")
curate_commands.add_typer(classes.commands, name="classes")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("lofar-curator"))
        raise Exit


@curate_commands.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def curate() -> None:
    _run(curate_commands)


def _run(commands: Typer) -> None:
    try:
        commands()
    except (CuratorError, OSError) as error:
        say(f"error: {error}")
        sys.exit(1)
