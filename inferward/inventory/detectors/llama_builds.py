"""llama.cpp's history: which build a commit is, and which builds a string or a release fits.

`scripts/llama_history.py` writes the tables in data/, except llama-reported.json.
"""

import json
import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

DATA = Path(__file__).with_name("data")
COMMIT_LENGTH = 9

#: The strings that date each part: GGUF keys and tensor names, and command-line options.
FEATURE_PATTERNS = {
    "library": (rb"%s\.[a-z0-9_.]{3,60}", rb"blk\.%d\.[a-z0-9_.]{3,60}"),
    "options": (rb"--[a-z][a-z0-9-]{2,60}", rb"LLAMA_ARG_[A-Z0-9_]{1,60}[A-Z0-9]"),
}


@dataclass(frozen=True)
class Age:
    """The builds that something fits, both ends included."""

    first: int = 0
    last: float = math.inf

    def holds(self, build: int, slack: int = 0) -> bool:
        return self.first - slack <= build <= self.last + slack

    def __and__(self, other: "Age") -> "Age":
        return Age(max(self.first, other.first), min(self.last, other.last))

    def __str__(self) -> str:
        if self.first > self.last:
            return "no single build"
        if self.last == math.inf:
            return f"b{self.first} or later"
        return f"b{self.first} to b{self.last}" if self.first > 1 else f"b{self.last} or earlier"


def age_of_features(strings: Collection[str]) -> Age:
    """From the newest marker among one file's strings to just before the next marker.

    Older markers may be absent, so that upstream can drop a string without upsetting this.
    """
    age = Age()
    for part in FEATURE_PATTERNS:
        markers = [row[1:] for row in _table("markers") if row[0] == part]
        counts = [sum(text in strings for text in texts) for _, _, texts in markers]
        # A file without most of the oldest strings only mentions the part, and does not hold it.
        if counts[0] * 2 > len(markers[0][2]):
            newest = max(position for position, count in enumerate(counts) if count)
            last = markers[newest + 1][1] - 1 if markers[newest + 1 :] else math.inf
            age &= Age(markers[newest][0] + 1, last)
    return age


def age_of_release(release: str) -> Age:
    """`0.7.0` is also the version of every build on the way to the next release."""
    age = Age(_table("reported")["first_with_a_release"])
    for other, (first, last) in _table("reported")["releases"].items():
        if _numbers(other) < _numbers(release):
            age &= Age(first=last + 1)
        elif _numbers(other) > _numbers(release):
            age &= Age(last=first - 1)
    return age


def build_of_commit(commit: str) -> int | None:
    """None for a commit that is not upstream's, or is newer than the table."""
    commit = commit[:COMMIT_LENGTH]
    builds = {build for known, build in _commits().get(commit[:7], []) if known.startswith(commit)}
    return builds.pop() if len(builds) == 1 else None


def commit_of_build(build: int) -> str | None:
    return next((commit for commit, known in _history() if known == build), None)


def pin_of(product: str, release: str) -> tuple[int | None, str | None]:
    """The build and the commit that a release of llama-cpp-python or Ollama carries."""
    pin = (_table("pins")[product] | _table("reported")["pins"].get(product, {})).get(release)
    if pin is None:
        return None, None
    if len(pin) < COMMIT_LENGTH:
        return int(pin[1:]), commit_of_build(int(pin[1:]))
    return build_of_commit(pin), pin


def _numbers(release: str) -> list[int]:
    return [int(number) for number in release.split(".")]


def _history() -> Iterator[tuple[str, int]]:
    lines = (DATA / "llama-commits.txt").read_text().splitlines()
    yield from ((commit, build) for build, commit in enumerate(lines, 1) if commit)
    yield from _table("reported")["commits"].items()


@cache
def _commits() -> dict[str, list[tuple[str, int]]]:
    """By the seven digits that git prints at the least."""
    commits: dict[str, list[tuple[str, int]]] = {}
    for commit, build in _history():
        commits.setdefault(commit[:7], []).append((commit, build))
    return commits


@cache
def _table(name: str) -> Any:
    return json.loads((DATA / f"llama-{name}.json").read_text())
