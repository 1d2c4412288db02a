"""Command lines for the tests of the flag parsers."""

import shlex

from inferward.domain.missing import Missing
from inferward.inventory.launch.words import Word

UNSET = Missing("a variable", "set it")


def words(line):
    """A word with `$` is unresolved. It splits, unless `~` before the `$` marks it as quoted."""
    return [
        Word(text.replace("~$", "$"), UNSET, "~$" not in text) if "$" in text else Word(text)
        for text in shlex.split(line)
    ]
