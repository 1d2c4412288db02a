"""The arguments that a vLLM `--config` file stands for."""

import json
from dataclasses import dataclass, field
from typing import Any

from packaging.version import Version

from inferward.domain import safe_yaml
from inferward.domain.errors import BadInputError
from inferward.domain.flags import FlagSet
from inferward.domain.missing import Missing
from inferward.domain.versions import has_changes_of
from inferward.inventory.launch.flag_reading import shown
from inferward.inventory.launch.words import ReadFile, Word

VERSION = Missing("the version of vLLM", "scan an image whose vLLM states its version")


@dataclass
class Config:
    words: list[Word] = field(default_factory=list)
    #: Switches set to false, where it is not known whether this version takes that in.
    maybe_off: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def since(flags: FlagSet, release: str) -> bool | None:
    """Whether the version reads arguments as that release first did."""
    return None if flags.version is None else has_changes_of(flags.version, Version(release))


def read_config(path: Word, read_file: ReadFile, flags: FlagSet) -> Config | Missing:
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
            _add(config, key, value, flags)
    except (TypeError, ValueError):
        return _invalid("it holds a value that JSON cannot express")
    return config


def _invalid(problem: str) -> Missing:
    return Missing(f"a --config file that vLLM accepts ({problem})", "correct the file")


def _add(config: Config, key: str, value: Any, flags: FlagSet) -> None:
    flag = f"--{key}"
    texts = [flag, str(value)]
    if isinstance(value, bool) and not _is_spelled_out(key, flags):
        texts = [flag] if value else _switched_off(config, key, flags)
    elif isinstance(value, list) and since(flags, "0.10.2") is not False:
        texts = [flag, *map(str, value)] if value else []
    elif isinstance(value, dict) and since(flags, "0.16.0") is not False:
        texts = [flag, json.dumps(value)]
    config.words += map(Word, texts)


def _is_spelled_out(key: str, flags: FlagSet) -> bool:
    """Whether true and false are passed as words, which most switches then refuse."""
    if since(flags, "0.6.4") is False:
        return True
    # vLLM looks the key up among destinations, so only its spelling with underscores is found.
    variants = [] if "-" in key else flags.variants(key.replace("_", "-"))
    return bool(variants) and all(flag.kind == "bool" for flag in variants)


def _switched_off(config: Config, key: str, flags: FlagSet) -> list[str]:
    # The negation is looked up as written, so a key with underscores never has one.
    negation = flags.spellings.get(f"--no-{key}")
    negates = since(flags, "0.28.0")
    if negation is None or negates is False:
        config.notes.append(f"vLLM ignores the false that --config gives {shown(f'--{key}')}.")
        return []
    if negates is None:
        config.maybe_off.append(negation.name)
    return [negation.text]
