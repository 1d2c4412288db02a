"""A reader: a cheap choice of files by path, and the facts to keep from each."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

#: Plain JSON data. It is cached, so it holds no secret and no more than a detector needs.
Fact: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Reader:
    name: str
    #: Part of the cache key: raise it whenever `files`, `folder`, `limit` or `read` changes.
    version: int
    #: Matches a file's whole base name.
    files: str
    #: Gives no facts (None) for a file that is not of its kind. It never raises.
    read: Callable[[bytes], Fact | None]
    #: A larger file is not read, and gives no facts.
    limit: int
    #: Where set, is found in the path of the file's folder too.
    folder: str = ""

    def wants(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return bool(re.fullmatch(self.files, name) and re.search(self.folder, folder))
