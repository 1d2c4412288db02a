"""`inferward doctor`."""

from typing import Annotated

import typer

from inferward.cli import options
from inferward.cli.options import Format
from inferward.cli.output import UNHEALTHY, emit, new_page
from inferward.domain.checkup import Health
from inferward.reports.checkups import render_checkups, render_checkups_json


def command(
    targets: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[TARGET]...",
            help="What you would scan. With none, the sources that this machine is set up for.",
        ),
    ] = None,
    facts: options.Facts = None,
    kubeconfig: options.Kubeconfig = None,
    namespaces: options.Namespaces = None,
    selector: options.Selector = None,
    pull_secrets: options.PullSecrets = False,
    env_files: options.EnvFiles = None,
    rules: options.Rules = None,
    output: options.Output = Format.TABLE,
) -> None:
    """Check each source, registry and credential, and say what to mend."""
    from inferward.scanning.doctor import examine

    discovery = options.discovery_of(kubeconfig, namespaces, selector, pull_secrets, env_files)
    checkups = list(dict.fromkeys(examine(targets or (), discovery, rules or (), facts or ())))
    is_json = output is Format.JSON
    emit(render_checkups_json(checkups) if is_json else render_checkups(checkups, new_page()))
    if any(checkup.health is Health.FAILED for checkup in checkups):
        raise typer.Exit(UNHEALTHY)
