"""`inferward scan`."""

import os
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from inferward.cli.options import Rules
from inferward.cli.output import BAD_INPUT, complain, emit, new_page, progress_bars
from inferward.domain.errors import BadInputError
from inferward.inventory.launch.reading import Overrides
from inferward.reports.json_report import render_json
from inferward.reports.table import render_table
from inferward.scanning.scan import ScanOptions, scan
from inferward.settings import Settings

EPILOG = """Arguments after -- replace the image's Cmd, as in `docker run IMAGE ARGS...`:

\b
  inferward scan vllm/vllm-openai:v0.31.0 -- /model --enable-scale-out"""


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"


def command(
    context: typer.Context,
    targets: Annotated[
        list[str],
        typer.Argument(
            metavar="TARGET",
            help="An image reference, an OCI layout, an image archive (- for standard input), "
            "a root file system, or a virtual or conda environment.",
        ),
    ],
    env: Annotated[
        list[str] | None,
        typer.Option("--env", "-e", metavar="NAME=VALUE", help="Add to the launch's environment."),
    ] = None,
    entrypoint: Annotated[
        str | None, typer.Option(metavar="PROGRAM", help="Replace the image's entry point.")
    ] = None,
    model_dir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The served model's files.")
    ] = None,
    platform: Annotated[
        str | None, typer.Option(metavar="OS/ARCH", help="Which of an image's platforms to read.")
    ] = None,
    rules: Rules = None,
    output: Annotated[Format, typer.Option("--format", help="The report's form.")] = Format.TABLE,
    everything: Annotated[bool, typer.Option("--all", help="Show every finding.")] = False,
) -> None:
    """List what an image holds, the advisories that reach its launch, and what to do."""
    overrides = Overrides(context.obj, entrypoint, _variables(env or []))
    options = ScanOptions(overrides, platform, model_dir, tuple(rules or ()))
    with progress_bars() as progress:
        report = scan(targets, options, Settings.from_environment(), progress)
    if report.assessments and output is Format.JSON:
        emit(render_json(report))
    elif report.assessments:
        emit(render_table(report, new_page(), datetime.now(UTC).date(), everything=everything))
    for skipped in report.skipped:
        complain(f"{skipped.target}: {skipped.reason}")
    if report.skipped:
        raise typer.Exit(BAD_INPUT)


def _variables(pairs: list[str]) -> dict[str, str]:
    """A bare name takes its value from this process, as in `docker run`."""
    variables = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        # The text is not repeated, since it may be a secret that lacks its name.
        if not name.strip() or not (equals or name in os.environ):
            raise BadInputError(
                "--env takes NAME=VALUE, or the name of a variable that is set here"
            )
        variables[name] = value if equals else os.environ[name]
    return variables
