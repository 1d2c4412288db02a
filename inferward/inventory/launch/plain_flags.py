"""The arguments of a server for which there is no table of flags, read by their shape."""

import re
from collections import deque
from collections.abc import Sequence

from inferward.domain.launch import Value
from inferward.domain.missing import Missing
from inferward.inventory.launch.flag_reading import (
    FlagReading,
    crammed,
    hides_flags,
    holds_arguments,
    is_flag,
    is_value_of,
)
from inferward.inventory.launch.flag_values import guessed
from inferward.inventory.launch.words import ParsedFlags, Word

_VALUED = re.compile(
    r"(?!(no|enable|disable|use|skip|allow|show|log|print|trust)-)([a-z]+-)*"
    r"(host(name)?|port|addr(ess)?|url|nnodes|rank|size|[tpde]p|model(-id)?|path|dir|name|len(gth)?"
    r"|key|tokens|shard|dtype|quantize|quantization|parser|backend)"
)


def parse_plain(words: Sequence[Word]) -> ParsedFlags:
    """Each flag takes the words up to the next one. Those before the first flag are left out."""
    reading = FlagReading()
    queue = deque(words)
    while queue:
        word = queue.popleft()
        if hides_flags(word):
            reading.could_set_anything(word.missing)
        elif heads := crammed(word.text):
            reading.refuse_crammed(head.lstrip("-") for head in heads)
        elif is_flag(word.text):
            read_untabled(reading, word, queue)
    for name in filter(reading.values.__contains__, ("config", "config-file")):
        unread = Missing(f"the settings in the --{name} file", "pass them as flags in the scan")
        reading.rest = reading.rest or unread
    return reading.result()


def read_untabled(
    reading: FlagReading, word: Word, queue: deque[Word], *, spare_last: bool = False
) -> None:
    """Keep a flag of unknown arity. `spare_last` leaves its last word for a positional."""
    spelling, equals, text = word.text.partition("=")
    name = spelling.lstrip("-").replace("_", "-")
    taken = [Word(text, word.missing)] if equals else []
    if not equals and queue and re.fullmatch(r"-[A-Za-z][^=]{7,}", queue[0].text):
        # Too long for a short flag. A generated key can start with a dash, and is no name to show.
        taken.append(queue.popleft())
    elif not equals and queue and _needs(name, queue[0]):
        taken.append(queue.popleft())
    while not equals and queue and is_value_of(name, queue[0]):
        if crammed(queue[0].text) or (taken and hides_flags(queue[0])):
            break
        taken.append(queue.popleft())
    if spare_last and taken and not equals:
        queue.appendleft(taken.pop())
    values: list[Value] = [each.text if each.missing else guessed(each.text) for each in taken]
    missing = next((each.missing for each in taken if each.missing), None)
    reading.set(name, values if len(values) > 1 else values[0] if values else True, missing)


def _needs(name: str, word: Word) -> bool:
    """Whether an unresolved word must be this flag's value, since the flag cannot stand alone."""
    is_one_value = word.missing and not (holds_arguments(word) or is_flag(word.text))
    return bool(is_one_value and _VALUED.fullmatch(name))
