"""Find the line on which each flag of a launch is written."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from inferward.domain.flags import FlagSet
from inferward.domain.launch import Launch
from inferward.domain.origin import Place
from inferward.inventory.launch.tgi_flags import variable_of
from inferward.inventory.workloads.workload import Excerpt

_FLAG = re.compile(r"(?<![\w$/.-])--?[A-Za-z][\w-]{0,99}")
_KEY = re.compile(r"""\s*["']?([A-Za-z][\w-]{0,99})["']?\s*:""")


def flag_places(
    launch: Launch, excerpts: Sequence[Excerpt], places: Mapping[str, Place]
) -> dict[str, Place]:
    """By `flags.NAME`. A flag that the image itself sets has no place.

    The command line wins over a configuration file, that over a variable, and the later line
    over the earlier one, as for the flag's value.
    """
    if launch.program is None:
        return {}
    engine, names = launch.program.engine, launch.flags.values
    found = {
        name: places[f"env.{variable}"]
        for name in names
        for variable in _variables(engine, name)
        if f"env.{variable}" in places
    }
    lines = list(_lines(excerpts))
    if isinstance(model := names.get("model"), str):
        holders = (place for place, line in lines if model in re.split(r"""[\s"'=,\[\]]+""", line))
        serves = (place for place, line in lines if re.search(r"\bserve\s+[^\s\\-]", line))
        if place := next(holders, None) or next(serves, None):
            found.setdefault("model", place)
    keys = [(place, f"--{key[1]}") for place, line in lines if (key := _KEY.match(line))]
    flags = [(place, flag) for place, line in lines for flag in _FLAG.findall(line)]
    for place, spelling in (*keys, *flags):
        if name := _name_of(spelling, engine, names):
            found[name] = place
    return {f"flags.{name}": found[name] for name in names if name in found}


def _lines(excerpts: Sequence[Excerpt]) -> Iterator[tuple[Place, str]]:
    for excerpt in excerpts:
        first = excerpt.place.line
        for number, line in enumerate(excerpt.text.split("\n")):
            yield (
                Place(excerpt.place.file, first and first + number),
                re.split(r"(?:^|\s)#", line)[0],
            )


@cache
def _table(engine: str) -> FlagSet:
    return FlagSet(engine, None)


def _name_of(written: str, engine: str, names: Mapping[str, object]) -> str | None:
    text, spellings = written.replace("_", "-"), _table(engine).spellings_ever
    name = spellings[text].name if text in spellings else text.lstrip("-")
    if name in names:
        return name
    # vLLM's parser takes any prefix that fits one flag only.
    may_be_short = engine == "vllm" and text.startswith("--") and text not in spellings
    longer = [each for each in names if may_be_short and each.startswith(name)]
    return longer[0] if len(longer) == 1 else None


def _variables(engine: str, name: str) -> list[str]:
    if engine == "tgi":
        return [variable_of(name)]
    return [each for flag in _table(engine).variants(name) for each in (*flag.env, *flag.env_off)]
