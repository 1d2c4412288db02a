"""`inferward explain`."""

from difflib import get_close_matches
from typing import Annotated

import typer

from inferward.advisories.rules import load_catalogue
from inferward.cli.options import Rules
from inferward.cli.output import emit, new_page
from inferward.domain.errors import BadInputError
from inferward.reports.explanation import render_explanation
from inferward.settings import Settings


def command(
    name: Annotated[str, typer.Argument(metavar="ID", help="A GHSA, CVE or other id.")],
    rules: Rules = None,
    everything: Annotated[bool, typer.Option("--all", help="Define every feature in it.")] = False,
) -> None:
    """Show an advisory, its sources and its condition in words."""
    catalogue = load_catalogue((*Settings.from_environment().rule_folders, *(rules or ())))
    advisories = catalogue.find(name)
    if not advisories:
        known = [known for advisory in catalogue.advisories for known in advisory.ids]
        begun = [k for k in known if len(name) > 7 and k.casefold().startswith(name.casefold())]
        close = begun[:3] or get_close_matches(name, known, n=1, cutoff=0.9)
        hint = f"; did you mean {' or '.join(close)}?" if close else ""
        raise BadInputError(f"the catalogue of {catalogue.as_of} has no advisory {name}{hint}")
    emit(render_explanation(advisories, new_page(), everything=everything))
