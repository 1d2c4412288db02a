"""From a started server to its flags and environment; and one answer from several possible ones."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from inferward.domain.launch import Launch, Options, Program
from inferward.domain.missing import Missing
from inferward.domain.versions import parse_version
from inferward.inventory.images.filesystem import FileSystem
from inferward.inventory.launch.following import Start
from inferward.inventory.launch.llama_flags import parse_llama
from inferward.inventory.launch.plain_flags import parse_plain
from inferward.inventory.launch.process import Process
from inferward.inventory.launch.shell.state import GIVE_COMMAND, State
from inferward.inventory.launch.vllm_flags import parse_vllm
from inferward.inventory.launch.words import ParsedFlags

#: The first llama.cpp build that reads settings from config.ini.
_FIRST_WITH_INI = 10398
_ONLY_THE_COMMAND = Missing(
    "whether the api_server module heeds a setting that only `vllm serve` acts on",
    "start it with `vllm serve`",
)
_BRANCH = Missing("which way the launch's script goes", GIVE_COMMAND)


def environment_of(state: State) -> Options:
    words = {name: word for name in sorted(state.exported) if (word := state.value(name))}
    doubted = {name: word.missing for name, word in words.items() if word.missing}
    return Options({name: w.text for name, w in words.items()}, doubted, state.open_variables)


def launch_of(start: Start, version: str | None, files: FileSystem) -> Launch:
    """Secrets are still in the clear."""
    env = environment_of(start.state)
    parsed = _flags(start, env, version, files)
    flags, switches = parsed.flags, start.python.switches if start.python else ""
    if start.python and start.python.module == "vllm.entrypoints.openai.api_server":
        # The module takes no positional model, so an unresolved first word holds flags.
        if start.arguments and (why := start.arguments[0].word.missing) and not flags.rest:
            flags = flags if start.arguments[0].word.text[:1] == "-" else replace(flags, rest=why)
        flags = _doubting(flags, ("headless", "grpc"), _ONLY_THE_COMMAND)
        env = _doubting(env, ("VLLM_USE_RUST_FRONTEND",), _ONLY_THE_COMMAND)
    return Launch(start.program, flags, env, Options(dict.fromkeys(switches, True)), parsed.notes)


def _flags(start: Start, env: Options, version: str | None, files: FileSystem) -> ParsedFlags:
    words = [argument.word for argument in start.arguments]
    if start.program.engine == "vllm":
        return parse_vllm(words, version, _file_reader(files, start.state), start.program)
    if start.program not in (Program.LLAMA_SERVER, Program.LLAMA_RPC):
        return parse_plain(words)
    parsed = parse_llama(words, env, version, start.program)
    build = parse_version("llama.cpp", version)
    inis = [path for path in files.find(r"config\.ini") if path.endswith("/llama.cpp/config.ini")]
    if inis and (build is None or build.major >= _FIRST_WITH_INI) and not parsed.flags.rest:
        why = Missing(f"the settings in {inis[0]}", "move them to the command line")
        return replace(parsed, flags=replace(parsed.flags, rest=why))
    return parsed


def _file_reader(files: FileSystem, state: State) -> Callable[[str], bytes | Missing]:
    def read(written: str) -> bytes | Missing:
        path = state.absolute(written)
        # A command that was given a folder may have written anything directly in it.
        if path and not state.touched.isdisjoint((path, path.rpartition("/")[0])):
            settle = "give its settings as flags after --"
            return Missing(f"the content of {written}, which the launch may rewrite", settle)
        content = files.content(path) if path else None
        if content is None:
            settle = "give its settings as flags after --, in its place"
            return Missing(f"the content of {written}, which the image does not hold", settle)
        return content

    return read


def process_of(start: Start, files: FileSystem) -> Process:
    state, python = start.state, start.python
    replaced = dict(state.replaced)
    first: list[str | None] = []
    if python and not {"I", "P"} & set(python.switches):
        first.append(python.first)
    uses_python = start.program.engine not in ("llama.cpp", "ollama") or python is not None
    search = environment_of(state).get("PYTHONPATH") if uses_python else None
    if isinstance(search, Missing):
        replaced.setdefault("*", search)
    elif search and not (python and {"E", "I"} & set(python.switches)):
        for entry in str(search).split(":"):
            first.append(folder := state.absolute(entry))
            # An absent or empty folder is there to be mounted over.
            if not (folder and (files.children(folder) or files.is_file(folder))) and entry:
                what = f"what PYTHONPATH finds in {entry}, which the image does not hold"
                settle = "if nothing is mounted there, pass --env PYTHONPATH="
                replaced.setdefault("*", Missing(what, settle))
    for path in sorted(state.touched):
        if package := re.search(r"-packages/(vllm|sglang|litellm)(/|$)", path):
            what = f"what the launch does to {path}"
            replaced.setdefault(package[1], Missing(what, "change it when the image is built"))
    search_path = state.value("PATH")
    return Process(
        start.executable and files.real_path(start.executable),
        python.path if python else None,
        tuple(filter(None, first)),
        state.folder,
        located=state.path_known
        and state.folder is not None
        and not (search_path and search_path.missing)
        and "PYTHONHOME" not in state.exported,
        replaced=replaced,
        rewritten=tuple(
            folder
            for folder in sorted({path.removesuffix("/config.json") for path in state.touched})
            if files.is_file(f"{folder}/config.json")
        ),
    )


def agreed_launch(launches: Sequence[Launch]) -> Launch:
    """What holds on every path through a script."""
    notes = tuple(dict.fromkeys(note for launch in launches for note in launch.notes))
    return Launch(
        launches[0].program,
        _agreed([launch.flags for launch in launches]),
        _agreed([launch.env for launch in launches]),
        _agreed([launch.python_flags for launch in launches]),
        notes,
    )


def agreed_process(processes: Sequence[Process]) -> Process:
    places = {(p.executable, p.python, p.import_first, p.folder, p.located) for p in processes}
    return replace(
        processes[0] if len(places) == 1 else Process(),
        replaced={name: why for process in processes for name, why in process.replaced.items()},
        rewritten=tuple(sorted({path for process in processes for path in process.rewritten})),
    )


def all_doubted(launch: Launch, why: Missing) -> Launch:
    """Where something unread may run in this server's place."""

    def doubted(options: Options) -> Options:
        return replace(_doubting(options, tuple(options.values), why), rest=options.rest or why)

    flags, env, python_flags = map(doubted, (launch.flags, launch.env, launch.python_flags))
    return Launch(None, flags, env, python_flags, launch.notes)


def _agreed(versions: list[Options]) -> Options:
    values = {name: value for each in reversed(versions) for name, value in each.values.items()}
    doubted = {name: why for each in versions for name, why in each.doubted.items()}
    for name in values.keys() - doubted.keys():
        if any(each.get(name) != values[name] for each in versions):
            doubted[name] = _BRANCH
    return Options(values, doubted, next((each.rest for each in versions if each.rest), None))


def _doubting(options: Options, names: Sequence[str], why: Missing) -> Options:
    doubted = {name: why for name in names if name in options.values}
    return replace(options, doubted={**doubted, **options.doubted})
