"""What vLLM rewrites before argparse runs: underscores, `-O3` and dotted keys (`-cc.mode 3`)."""

import json
import re
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field

from inferward.domain.flags import FlagSet
from inferward.domain.launch import Value
from inferward.domain.missing import Missing
from inferward.domain.safe_yaml import MAX_DEPTH
from inferward.inventory.launch.flag_reading import crammed
from inferward.inventory.launch.flag_values import json_value, size
from inferward.inventory.launch.vllm_config import since
from inferward.inventory.launch.words import Word


@dataclass
class Dotted:
    """One object for each spelling: vLLM does not merge `-cc.a` with `--compilation-config.b`."""

    flags: FlagSet
    objects: dict[str, dict[str, Value]] = field(default_factory=dict)
    missing: dict[str, Missing] = field(default_factory=dict)

    def add(self, path: str, word: Word) -> None:
        if since(self.flags, "0.9.1") is False:
            path = path.replace("_", "-")
        spelling, *keys = path.removesuffix("+").split(".", MAX_DEPTH)
        value: Value = [*word.text.split(",")] if path.endswith("+") else self._value(word)
        for key in reversed(keys[1:]):
            value = {key: value}
        _merge(self.objects.setdefault(spelling, {}), {keys[0]: value})
        if word.missing:
            self.missing.setdefault(spelling, word.missing)

    def _value(self, word: Word) -> Value:
        if word.missing or since(self.flags, "0.9.2") is False:
            return word.text
        with suppress(ValueError):
            return json_value(word.text)
        with suppress(ValueError):
            if since(self.flags, "0.20.0") is not False:
                return size(word.text)
        return word.text

    def words(self) -> deque[Word]:
        """vLLM appends these to the arguments, so they replace a whole value given anywhere."""
        return deque(
            word
            for spelling, value in self.objects.items()
            for word in (Word(spelling), Word(json.dumps(value), self.missing.get(spelling)))
        )


def is_dotted(head: str, flags: FlagSet) -> bool:
    found = re.match(r"(--?[A-Za-z][\w-]*)\.\S*$", head)
    return bool(found and (head[1] == "-" or found[1] in flags.spellings_ever))


def rewritten(text: str, following: str, flags: FlagSet) -> str:
    if text.startswith("--") and not crammed(text):
        return re.sub(r"^[^.=]*", lambda name: name[0].replace("_", "-"), text)
    if not text.startswith("-O") or since(flags, "0.9.2") is False:
        return text
    if text.startswith("-O."):
        return f"-cc{text[2:]}" if since(flags, "0.12.0") is not False else text
    if text == "-O" and following not in ("0", "1", "2", "3"):
        return text
    target = "--optimization-level"
    if since(flags, "0.12.0") is False:
        target = "-O.level" if since(flags, "0.11.1") is False else "-O.mode"
    return target if text == "-O" else f"{target}={text[2:].removeprefix('=')}"


def _merge(original: dict[str, Value], update: dict[str, Value]) -> None:
    for key, value in update.items():
        present = original.get(key)
        if isinstance(value, dict) and isinstance(present, dict):
            _merge(present, value)
        elif isinstance(value, list) and isinstance(present, list):
            present += value
        else:
            original[key] = value
