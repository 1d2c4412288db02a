"""Build the real `vllm serve` parser of one release and print its flags.

    python scripts/vllm_parser.py RELEASE_FOLDER

The folder is an unpacked wheel or sdist. This runs vLLM's code, so give it official releases only.
It needs pydantic, regex, pyyaml, msgspec, numpy and packaging. Whatever else is not installed
(torch, transformers) is replaced by a stand-in, which makes a release take seconds.
"""

import argparse
import contextlib
import importlib
import importlib.abc
import importlib.machinery
import json
import os
import re
import sys
import types
from collections.abc import Sequence
from pathlib import Path
from typing import Any

#: Modules that define flags. Any other may fail to import against the stand-ins.
DEFINING = re.compile(r"vllm\.(config(?!\.quantization).*|.*\.(arg_utils|argparse_utils|cli_args))")
#: Slow to import, and of no use to the parser.
SKIPPED = (
    "vllm.model_executor",
    "vllm.distributed",
    "vllm.transformers_utils",
    "vllm.env_override",
    "vllm._",
    "vllm.entrypoints.cli.benchmark",
    "vllm.entrypoints.launchers.api_server",
    "vllm.entrypoints.launchers.dp_supervisor",
    "vllm.entrypoints.openai.api_server",
    "vllm.entrypoints.openai.dp_supervisor",
    "vllm.v1.engine",
    "vllm.v1.executor",
)


class StandIn(type):
    """A class that passes for any class, function, decorator or constant."""

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return stand_in(name)

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        decorates = len(args) == 1 and isinstance(args[0], type | types.FunctionType)
        return args[0] if decorates else cls

    def __getitem__(cls, key: Any) -> Any:
        return cls

    def __radd__(cls, other: Any) -> Any:
        return other

    def __iter__(cls) -> Any:
        return iter(())

    @classmethod
    def __instancecheck__(cls, instance: Any) -> bool:
        return False


def stand_in(name: str) -> Any:
    def any_schema(*_: Any) -> dict[str, str]:
        return {"type": "any"}

    return StandIn(name, (), {"__get_pydantic_core_schema__": any_schema})


def fill(module: types.ModuleType) -> None:
    def attribute(name: str) -> Any:
        if name == "__version__":
            return "99.0.0"
        if name.startswith("__"):
            raise AttributeError(name)
        setattr(module, name, stand_in(name))
        return getattr(module, name)

    module.__dict__["__getattr__"] = attribute


class Forgiving(importlib.machinery.SourceFileLoader):
    def exec_module(self, module: types.ModuleType) -> None:
        try:
            super().exec_module(module)
        except Exception:
            if DEFINING.fullmatch(self.name):
                raise
            fill(module)


class Finder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> Any:
        top = name.partition(".")[0]
        if top in sys.stdlib_module_names or top.startswith("_") or top == "org":
            return None
        found = importlib.machinery.PathFinder.find_spec(name, path)
        if top != "vllm" and (found or hasattr(sys.modules.get(top), "__file__")):
            return found
        if found is None or name == "vllm" or name.startswith(SKIPPED):
            spec = importlib.machinery.ModuleSpec(name, self, is_package=True)
            if name == "vllm":
                spec.submodule_search_locations = found.submodule_search_locations
            return spec
        if found.origin:
            found.loader = Forgiving(name, found.origin)
        return found

    def exec_module(self, module: types.ModuleType) -> None:
        fill(module)


def build_parser(folder: Path) -> argparse.ArgumentParser:
    os.environ["VLLM_TARGET_DEVICE"] = "cpu"
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(folder))
    for name in ("numpy", "msgspec", "regex", "yaml", "pydantic.dataclasses"):
        importlib.import_module(name)
    sys.meta_path.insert(0, Finder())
    platforms = importlib.import_module("vllm.platforms")
    # Against stand-ins every accelerator seems present, and vLLM refuses to choose.
    vars(platforms).get("builtin_platform_plugins", {}).clear()
    if hasattr(platforms, "current_platform"):
        platforms.current_platform.device_type = "cpu"
    if (folder / "vllm/entrypoints/cli/serve.py").exists():
        serve = importlib.import_module("vllm.entrypoints.cli.serve")
        subparsers = serve.FlexibleArgumentParser().add_subparsers()
        return serve.ServeSubcommand().subparser_init(subparsers)
    cli_args = importlib.import_module("vllm.entrypoints.openai.cli_args")
    if not cli_args.make_arg_parser.__code__.co_argcount:
        return cli_args.make_arg_parser()
    parser = cli_args.make_arg_parser(cli_args.FlexibleArgumentParser())
    # Here the `vllm` command adds this flag in its main function.
    if hasattr(parser, "_pull_args_from_config"):
        parser.add_argument("--config")
    return parser


def kind_of(action: argparse.Action) -> str:
    """Name the flag's type by what it makes of samples, since its function differs by release."""

    def made_of(text: str) -> Any:
        try:
            return action.type(text) if callable(action.type) else text
        except Exception as error:
            return error

    if type(action).__name__ == "StoreBoolean":
        return "bool"
    if type(action).__name__.endswith("ParserAction"):
        return "text"
    if made_of("image=2") == {"image": 2}:
        return "json-or-pairs" if made_of("{}") == {} else "pairs"
    if made_of("1k") == 1000:
        return "size"
    if made_of("word") == "word":
        return "text" if made_of("{}") == "{}" else "json-or-text"
    if made_of("2.5") == 2.5 and made_of("[]") != []:
        return "float"
    if made_of("2048") == 2048 and made_of("[]") != []:
        return "int"
    if made_of("word") is True:
        return "nonempty"
    return "commas" if made_of("1,2") in ([1, 2], (1, 2)) else "json"


def takes_none(action: argparse.Action) -> bool:
    try:
        return callable(action.type) and action.type("None") is None
    except Exception:
        return False


def describe(parser: argparse.ArgumentParser) -> list[dict[str, Any]]:
    spellings: dict[argparse.Action, list[str]] = {}
    for spelling, action in parser._option_string_actions.items():
        spellings.setdefault(action, []).append(spelling)
    flags = []
    for action, own in spellings.items():
        flag: dict[str, Any] = {"dest": action.dest, "on": own}
        if isinstance(action, argparse.BooleanOptionalAction):
            flag["off"] = [each for each in own if not switches_on(parser, action, each)]
            flag["on"] = [each for each in own if each not in flag["off"]]
        elif action.const is False:
            flag["clears"] = True
        flag["unset_is_off"] = action.default is False
        if action.nargs != 0:
            flag["takes"] = str(action.nargs or 1)
            flag["kind"] = kind_of(action)
            flag["nullable"] = takes_none(action)
            flag["adds"] = isinstance(action, argparse._AppendAction)
            if action.choices:
                flag["choices"] = sorted(str(choice) for choice in action.choices)
        flags.append(flag)
    return flags


def switches_on(parser: argparse.ArgumentParser, action: argparse.Action, spelling: str) -> bool:
    namespace = argparse.Namespace()
    action(parser, namespace, None, spelling)
    return bool(getattr(namespace, action.dest))


def main() -> None:
    output = sys.stdout
    with contextlib.redirect_stdout(sys.stderr):
        print(json.dumps(describe(build_parser(Path(sys.argv[1])))), file=output)


if __name__ == "__main__":
    main()
