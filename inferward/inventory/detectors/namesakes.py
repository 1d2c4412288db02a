"""Tell a program from the other files of its name: wrappers, defaults, shell completion."""

import re

from inferward.inventory.images.readers import Fact


def not_elf(content: bytes) -> Fact:
    return {"format": "script" if content.startswith(b"#!") else "other"}


def may_be_program(path: str, fact: Fact | None) -> bool:
    """A file that cannot be made out counts, unless it is where only data goes."""
    kind = (fact or {}).get("format")
    return kind is None or (kind != "script" and not re.search(r"/(etc|share|var)/", path))
