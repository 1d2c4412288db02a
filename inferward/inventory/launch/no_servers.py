"""Commands that an engine's image is often used for, and that start no server."""

import posixpath
import re
import sys
from collections.abc import Sequence

from inferward.inventory.launch.programs import holds_server_command
from inferward.inventory.launch.shell.state import Field

_PROGRAMS = frozenset(
    "curl wget aria2c git git-lfs aws s5cmd mc gsutil gcloud az azcopy rclone hf huggingface-cli "
    "modelscope kubectl cp mv rm ln rsync touch tar unzip sed awk jq yq tee find du sha256sum "
    "dirname basename nslookup dig ip sysctl mount mountpoint update-alternatives "
    "update-ca-certificates apt apt-get dnf yum apk envsubst nginx envoy haproxy pause "
    "genai-perf aiperf guidellm lm_eval lm-eval inference-perf locust vllm-router "
    "llama-bench llama-cli llama-quantize llama-perplexity llama-gguf-split "
    "text-embeddings-router perf_analyzer k6 kaggle etcd nats-server redis-server "
    "mooncake_master lmcache_server".split()
)
#: Their other subcommands serve.
_SUBCOMMANDS = {
    "vllm": {"bench", "chat", "complete", "collect-env"},
    "ollama": {"pull", "push", "run", "create", "cp", "rm", "list", "ls", "ps", "show", "stop"},
    "llama": {"cli", "download", "bench", "quantize", "perplexity"},
    "ray": {"start", "stop", "status", "health-check", "list"},
    "text-generation-server": {"download-weights"},
}
_MODULES = re.compile(
    r"(vllm_router|mooncake|huggingface_hub|vllm\.benchmarks|json|http|venv|pip)(\..*)?"
    r"|sglang\.(bench\w+|srt\.disaggregation\.mini_lb)|sglang_router\.launch_router"
    r"|dynamo\.(frontend|planner|router)"
)
#: Upstream's scripts that prepare a server or send load, for when the image is out of reach.
_SCRIPTS = re.compile(
    r"(multi-node-serving|ray_init)\.sh|(benchmark_\w+|fill_template|prisma_migration)\.py"
)
_RUNS_OTHER_CODE = re.compile(
    r"runpy|importlib|__import__|subprocess|\bexec|\beval\b|\bsystem\b|spawn|popen"
)
_IMPORTED = re.compile(r"\bfrom\s+([\w.]+)\s+import\b[^;\n]*|\bimport\s+([^;\n]+)")
#: Beside the standard library, what downloads and checks are written with.
_LIBRARIES = frozenset(
    "huggingface_hub modelscope transformers sentence_transformers torch requests httpx boto3 "
    "yaml tqdm".split()
)
_IN_STRING = re.compile(r"""(?:[^'"]|'[^']*+'|"[^"]*+")*+(?:'[^']*|"[^"]*)""")


def starts_no_server(name: str, arguments: Sequence[Field]) -> bool:
    words = [argument.word.text for argument in arguments]
    # A Ray head can be handed a server at any time, through Ray's own API.
    if name == "ray" and "--head" in words:
        return False
    if name in _PROGRAMS:
        # Some of them can run a command, as `find -exec` does.
        return not holds_server_command(" ".join(words))
    return bool(words and words[0] in _SUBCOMMANDS.get(name, ()))


def is_plain_python(module: str | None, code: str | None, arguments: Sequence[Field]) -> bool:
    """A known module, or inline code that imports only plain libraries, as a download does."""
    # Dynamo's front end can be told to run an engine's own code on each request.
    if module == "dynamo.frontend" and any("processor" in each.word.text for each in arguments):
        return False
    if module:
        return bool(_MODULES.fullmatch(module))
    if code is None or _RUNS_OTHER_CODE.search(code):
        return False
    listed = (each for found in _IMPORTED.findall(code) for each in "".join(found).split(","))
    packages = {re.split(r"[.\s]", each.strip())[0] for each in listed}
    return packages <= _LIBRARIES | sys.stdlib_module_names


def code_around_strings(given: Sequence[Field]) -> str | None:
    """The code that ends Python's own arguments, where only strings in it are unresolved."""
    if len(given) < 2 or given[-2].known != "-c":
        return None
    code = ""
    for part in given[-1].text:
        if part.missing and not _IN_STRING.fullmatch(code.rpartition("\n")[2]):
            return None
        code += "" if part.missing else part.text
    return code


def is_known_script(path: str) -> bool:
    return bool(_SCRIPTS.fullmatch(posixpath.basename(path)))
