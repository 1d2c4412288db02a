"""Generate inferward/domain/flag_tables/llama.cpp.json from `llama-server --help`.

Install each build, and name it by its true number (conda-forge's binaries report a false one):

    micromamba create -p builds/9222 -c conda-forge "llama.cpp=9222=cpu*"
    python scripts/llama_flag_table.py b9222=builds/9222/bin/llama-server b8646=...

The table is rewritten from the builds given, so give all that its `releases_read` lists.
"""

import re
import subprocess
import sys
from dataclasses import dataclass

from flag_table import Flags, write_table

#: The help's text starts in this column, or on the next line after a longer list of spellings.
TEXT_COLUMN = 40
#: Where the name that a flag first had would not be the one that rules use.
NAMES = {"reranking", "embeddings", "n-predict", "n-gpu-layers", "verbose", "help"}
#: Spellings that do not tell their flag: these two are no negations of --mmproj and --host, and
#: the --ui flags are listed apart from the --webui flags that they replace.
RENAMED = {
    "--no-mmproj": "mmproj-auto",
    "--no-host": "no-host",
    **{f"--ui{end}": f"webui{end}" for end in ("", "-config", "-config-file", "-mcp-proxy")},
}
#: The help does not say which flags gather their repeats. From their handlers in common/arg.cpp.
ADDING = {
    "api-key",
    "api-key-file",
    "control-vector",
    "control-vector-scaled",
    "logit-bias",
    "lora",
    "lora-scaled",
    "override-kv",
    "override-tensor",
    "reverse-prompt",
    "spec-type",
}
#: The help lists --rpc only where the RPC backend is built in, which conda-forge's builds lack.
OPTIONAL = """
--rpc SERVERS                           remote servers
                                        (env: LLAMA_ARG_RPC)
"""


@dataclass
class Entry:
    spellings: list[str]
    hint: str
    env: str | None


def entries(help_text: str) -> list[Entry]:
    found = []
    for block in re.split(r"\n(?=--?[A-Za-z])", help_text)[1:]:
        first = block.partition("\n")[0]
        has_text = first[TEXT_COLUMN - 3 : TEXT_COLUMN] == "   "
        head = first[:TEXT_COLUMN] if has_text else first
        names = re.match(r"(?:-[\w.-]+,\s+)*-[\w.-]+", head)
        assert names, head
        env = re.search(r"\(env: (\w+)\)", block)
        spellings = re.split(r",\s+", names[0])
        found.append(Entry(spellings, head[names.end() :].strip(), env[1] if env else None))
    return found


def is_negation(spelling: str) -> bool:
    return spelling.startswith("--no-") and spelling != "--no-host"


def name_flags(builds: dict[str, list[Entry]]) -> dict[str, str]:
    """One name for all spellings that ever shared an entry: the oldest long one."""
    names = dict(RENAMED)
    for build in builds.values():
        for entry in build:
            long = [each for each in entry.spellings if each.startswith("--")]
            plain = [each.removeprefix("--no-").removeprefix("--") for each in long]
            known = [names[each] for each in long if each in names]
            name = next(iter([*known, *(each for each in plain if each in NAMES), *plain]))
            for spelling in long:
                names.setdefault(spelling, name)
    return names


def flags_of(build: list[Entry], names: dict[str, str]) -> Flags:
    flags: dict[str, dict[str, list[str]]] = {}
    for entry in build:
        name = next(names[each] for each in entry.spellings if each.startswith("--"))
        facts = flags.setdefault(name, {"on": [], "off": [], "env": [], "env_off": []})
        # Negations come last, and a short form stands before its long one.
        turn = next((i for i, each in enumerate(entry.spellings) if is_negation(each)), None)
        while turn and not entry.spellings[turn - 1].startswith("--"):
            turn -= 1
        facts["on"] += entry.spellings[:turn]
        facts["off"] += entry.spellings[turn:] if turn is not None else []
        if entry.env:
            facts["env_off" if turn == 0 else "env"].append(entry.env)
        if turn:
            facts["traits"] = ["paired"]
        if entry.hint:
            facts["takes"] = ["2" if re.fullmatch(r"[A-Z]+ [A-Z]+", entry.hint) else "1"]
            if re.fullmatch(r"N|P|PORT|SECONDS|INDEX|SEED|SIMILARITY|<0\W+\d+>", entry.hint):
                facts["kind"] = ["number"]
            facts["traits"] = ["adds"] if name in ADDING else []
    return flags


def main() -> None:
    programs = dict(argument.split("=", 1) for argument in sys.argv[1:])
    builds = {}
    for build in sorted(programs, key=lambda build: int(build[1:])):
        command = [programs[build], "--help"]
        text = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        builds[build] = entries(text if "\n--rpc " in text else text + OPTIONAL)
    names = name_flags(builds)
    write_table("llama.cpp", {build: flags_of(found, names) for build, found in builds.items()})


if __name__ == "__main__":
    main()
