"""The arguments that a vLLM `--config` file stands for."""

import json
from dataclasses import dataclass, field
from typing import Any

from packaging.version import Version

from inferward.domain import safe_yaml
from inferward.domain.errors import BadInputError
from inferward.domain.flags import FlagSet
from inferward.domain.launch import REDACTED
from inferward.domain.missing import Missing
from inferward.domain.versions import has_changes_of
from inferward.inventory.launch.redaction import is_secret_name
from inferward.inventory.launch.words import ReadFile, Word

MAYBE_OFF = Missing(
    "whether vLLM takes in a false from its --config file",
    "pass the flag's --no- form on the command line",
)


@dataclass
class Config:
    words: list[Word] = field(default_factory=list)
    #: Switches set to false, where it is not known whether vLLM takes that in.
    maybe_off: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def since(flags: FlagSet, release: str) -> bool | None:
    """Whether the version reads arguments as that release first did."""
    return None if flags.version is None else has_changes_of(flags.version, Version(release))


def read_config(
    path: Word, read_file: ReadFile, flags: FlagSet, *, is_subcommand: bool
) -> Config | Missing:
    """`is_subcommand`: the launch is known to run the `vllm` command, and not a module."""
    if path.missing:
        return path.missing
    if path.text.rpartition(".")[2] not in ("yaml", "yml"):
        return _invalid("its name ends in neither .yaml nor .yml")
    content = read_file(path.text)
    if isinstance(content, Missing):
        return content
    try:
        settings = safe_yaml.load(content, "--config")
    except BadInputError:
        # The parser's complaint can quote a tag or an anchor, which may be part of a secret.
        return _invalid("it is not valid YAML, or is too large")
    if not isinstance(settings, dict) or not all(isinstance(key, str) for key in settings):
        return _invalid("it does not map flags to values")
    config = Config()
    try:
        for key, value in settings.items():
            if value is False:
                _add_false(config, key, flags, is_subcommand)
            else:
                config.words += map(Word, _arguments(key, value, flags))
    except (TypeError, ValueError):
        return _invalid("it holds a value that JSON cannot express")
    return config


def _invalid(problem: str) -> Missing:
    return Missing(f"a --config file that vLLM accepts ({problem})", "correct the file")


def _arguments(key: str, value: Any, flags: FlagSet) -> list[str]:
    flag = f"--{key}"
    if value and isinstance(value, str | list) and is_secret_name(key):
        # One that starts with a dash would be taken for a flag, and shown as its name.
        value = [REDACTED] * len(value) if isinstance(value, list) else REDACTED
    if value is True and since(flags, "0.6.4") is not False:
        return [flag]
    if isinstance(value, list) and since(flags, "0.10.2") is not False:
        return [flag, *map(str, value)] if value else []
    if isinstance(value, dict) and since(flags, "0.16.0") is not False:
        return [flag, json.dumps(value)]
    return [flag, str(value)]


def _add_false(config: Config, key: str, flags: FlagSet, is_subcommand: bool) -> None:
    """vLLM drops a false, unless the parser that loads the file finds a way to pass it on.

    Under the `vllm` command that is the outer parser, which knows none of the flags.
    """
    if since(flags, "0.6.4") is False:
        config.words += [Word(f"--{key}"), Word("False")]
        return
    spelling = flags.spellings.get(f"--{key}".replace("_", "-"))
    variants = flags.variants(spelling.name) if spelling else []
    if spelling is None or (spelling.turns_on and all(flag.unset_is_off for flag in variants)):
        return
    negates = f"--no-{key}" in flags.spellings and since(flags, "0.28.0") is not False
    # Older releases look the key up among destinations, which are spelled with underscores.
    takes_word = "-" not in key and any(flag.kind == "bool" for flag in variants)
    if (negates or takes_word) and not (is_subcommand and flags.is_bounded):
        config.maybe_off.append(spelling.name)
    else:
        config.notes.append(f"vLLM ignores the false that --config gives {spelling.text}.")
