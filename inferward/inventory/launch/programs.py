"""The programs that a launch may run, by name."""

import posixpath
import re
from collections.abc import Sequence

from inferward.domain.launch import Program
from inferward.inventory.launch.shell.state import Field

SHELLS = frozenset({"sh", "bash", "dash", "ash", "zsh", "ksh"})
PYTHON = re.compile(r"(platform-)?python[\d.]*t?")

#: These run the command among their arguments as it is, in the same environment.
WRAPPERS = frozenset(
    "nohup nice ionice stdbuf setsid tini tini-static dumb-init catatonit docker-init gosu "
    "su-exec chpst setpriv numactl taskset timeout chrt prlimit unbuffer busybox time "
    "opentelemetry-instrument ddtrace-run nvidia_entrypoint.sh".split()
)
#: These run it in an environment of their own choosing.
ENVIRONMENT_TOOLS = frozenset(
    "uv uvx conda mamba micromamba pipx poetry pipenv pixi pdm pyenv sudo runuser".split()
)
#: These start no server, and write no file that they are given.
IDLE = frozenset(
    "sleep tail cat ls echo printf test [ true false wait grep egrep head wc date hostname id "
    "nproc uname which type printenv nvidia-smi rocm-smi ldconfig mkdir chmod chown kill "
    "pkill ps df free stat seq tr cut sort getent nc ping readlink realpath".split()
)

#: A command's leading words, and the server that they start.
_COMMANDS: dict[tuple[str, ...], Program] = {
    ("vllm", "serve"): Program.VLLM_SERVE,
    ("vllm", "launch", "render"): Program.VLLM_RENDER,
    ("vllm", "run-batch"): Program.VLLM_BATCH,
    ("vllm-rs", "serve"): Program.VLLM_RUST,
    ("llama-server",): Program.LLAMA_SERVER,
    ("rpc-server",): Program.LLAMA_RPC,
    ("llama-rpc-server",): Program.LLAMA_RPC,
    ("ggml-rpc-server",): Program.LLAMA_RPC,
    ("ollama", "serve"): Program.OLLAMA,
    ("ollama", "start"): Program.OLLAMA,
    ("llama", "serve"): Program.LLAMA_SERVER,
    ("llama", "server"): Program.LLAMA_SERVER,
    ("sglang", "serve"): Program.SGLANG,
    ("text-generation-launcher",): Program.TGI,
    ("tritonserver",): Program.TRITON,
    ("litellm",): Program.LITELLM,
}
#: A Python module, and the command that it equals.
MODULES: dict[str, str | Program] = {
    "vllm.entrypoints.cli.main": "vllm",
    "vllm.scripts": "vllm",
    "vllm.entrypoints.openai.api_server": Program.VLLM_SERVE,
    "vllm.entrypoints.openai.run_batch": Program.VLLM_BATCH,
    "vllm.entrypoints.grpc_server": Program.VLLM_GRPC,
    "vllm.entrypoints.api_server": Program.VLLM_DEMO,
    "llama_cpp.server": Program.LLAMA_CPP_PYTHON,
    "sglang.launch_server": Program.SGLANG,
    # It starts the workers as well as the router.
    "sglang_router.launch_server": Program.SGLANG,
    "sglang.cli.main": "sglang",
    "litellm": Program.LITELLM,
    "litellm.proxy.proxy_cli": Program.LITELLM,
}
COMMAND_NAMES = frozenset(words[0] for words in _COMMANDS)

#: How an engine's usual image starts it, for arguments that come without a command.
USUAL_COMMANDS = {
    "vllm": ("vllm", "serve"),
    "llama.cpp": ("llama-server",),
    "ollama": ("ollama", "serve"),
    "sglang": ("sglang", "serve"),
    "tgi": ("text-generation-launcher",),
    "triton": ("tritonserver",),
    "litellm": ("litellm",),
}


def server_of(name: str, arguments: Sequence[Field]) -> tuple[Program, Sequence[Field]] | None:
    """The server that this command starts, and the arguments that its parser gets."""
    words = (name, *(field.known for field in arguments[:2]))
    for leading, program in _COMMANDS.items():
        if words[: len(leading)] == leading:
            return program, arguments[len(leading) - 1 :]
    return None


def server_among(words: Sequence[Field]) -> tuple[Program, Sequence[Field]] | None:
    """As `server_of`, for a command that starts anywhere among a wrapper's arguments."""
    for at, word in enumerate(words):
        name, rest = posixpath.basename(word.word.text), words[at + 1 :]
        equal = MODULES.get(name, name)
        if found := (equal, rest) if isinstance(equal, Program) else server_of(equal, rest):
            return found
    return None


def is_engines(name: str) -> bool:
    """Whether a program of this name may be an engine's own: its command, or Python."""
    return name in COMMAND_NAMES or bool(PYTHON.fullmatch(name))


def module_at(script: str) -> str | None:
    """The server's module that a Python script's path stands for, where the file is not at hand."""
    dotted = "." + script.removesuffix(".py").replace("/", ".")
    if script.rpartition("/")[2] == "vllm":
        return "vllm.entrypoints.cli.main"
    return next((m for m in MODULES if "." in m and dotted.endswith(f".{m}")), None)


def usual_program(engine: str) -> Program:
    return _COMMANDS[USUAL_COMMANDS[engine]]


def is_program_name(name: str) -> bool:
    """Whether a word of this base name is surely a program, and no option's value."""
    known = (COMMAND_NAMES, SHELLS, WRAPPERS, ENVIRONMENT_TOOLS, IDLE, ("env", "pip", "pip3"))
    if name == "llama":
        # It is as often a model, a user or an environment.
        return False
    is_script = name.endswith((".sh", ".py"))
    return any(name in names for names in known) or is_script or bool(PYTHON.fullmatch(name))


#: What shows a server's command inside other text, and that server's engine.
_SIGNS = {
    # Prose speaks of a "vllm server", and of a "llama server".
    **{
        " ".join(w) + (r"\b" if w[1:] and w[0] != "llama" else r"\s+-"): p.engine
        for w, p in _COMMANDS.items()
    },
    **{
        re.escape(m): p.engine if isinstance(p, Program) else p
        for m, p in MODULES.items()
        if "." in m
    },
    # These run an engine behind a front end of their own.
    "vllm_tgis_adapter": "vllm",
    r"dynamo\.vllm": "vllm",
    r"dynamo\.sglang": "sglang",
}


def engine_in_command(text: str) -> str | None:
    """For the arguments of a program that is not understood, such as `su -c` or `srun`."""
    return next((engine for sign, engine in _SIGNS.items() if re.search(sign, text)), None)


def holds_server_command(text: str) -> bool:
    return engine_in_command(text) is not None
