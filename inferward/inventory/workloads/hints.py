"""What a definition says about its engine, for an image that is not read."""

import posixpath
import re
from collections.abc import Iterable

from inferward.domain.origin import Runner
from inferward.inventory.launch.invocation import Invocation
from inferward.inventory.launch.programs import engine_in_command, is_program_name
from inferward.inventory.workloads.workload import Workload

_NAMES = {
    "vllm": r"vllm\w*|llm-d(?=-(cuda|cpu|xpu|rocm|hpu|aws|gke|dev)|$)",
    "llama.cpp": r"(ik-?)?llama-?(cpp|server|swap)\w*",
    "ollama": r"ollama",
    "sglang": r"sglang",
    "tgi": r"(huggingface-)?text-generation-inference|tgi",
    "triton": r"tritonserver|triton-(inference-)?server",
    "litellm": r"litellm",
}
#: Things that are named after the engine that they stand beside.
_COMPANION = re.compile(
    r"\b(mock\w*|fake|sim|simulator|bench\w*|perf|loadtest|load-?gen\w*|client|cli|(web-?)?ui|web"
    r"|gui|frontend|dashboard|exporter|metrics|monitor\w*|operator|controller|router|epp|sidecar"
    r"|scheduler|init|pull\w*|download\w*|loader|setup|tests?|tester|warmup|health\w*|bot|mcp"
    r"|shim|adapter|bridge|nginx|db|postgres\w*|redis|migrat\w+|bootstrap|preload\w*|watch\w*"
    r"|updater?|backup|restart|cleanup|tunnel|forward\w*|gradio|streamlit|guidellm|embeddings-inference)\b"
)
#: For LiteLLM these are its own names.
_IN_FRONT = re.compile(r"\b(proxy|gateway|auth|lb)\b")
#: Spellings that no other server has. The first engine that fits wins.
_FLAGS = {
    "sglang": r"--(tp-size|mem-fraction-static|chunked-prefill-size|disable-radix-cache)",
    "vllm": r"--(tensor-parallel-size|max-model-len|gpu-memory-utilization|max-num-seqs"
    r"|enable-auto-tool-choice|enforce-eager|enable-prefix-caching|max-num-batched-tokens"
    r"|limit-mm-per-prompt|mm-processor-cache-type|enable-scale-out|kv-transfer-config)",
    "llama.cpp": r"-ngl|--(n-gpu-layers|ctx-size|hf-repo|jinja|mmproj)|-hf|.*\.gguf",
    "tgi": r"--(num-shard|max-input-(tokens|length)|max-batch-prefill-tokens)",
    "triton": r"--model-(repository|store)",
}
_VARIABLES = {"llama.cpp": r"LLAMA_ARG_\w+", "tgi": r"NUM_SHARD|MAX_BATCH_PREFILL_TOKENS"}
#: Too common to name an engine, but a sign of serving where its name is at hand.
_SERVING_FLAGS = re.compile(r"--(model(-id|-path)?|served-model-name|head)|-m")
_SERVING_WORDS = re.compile(r"\b(serv(e|er|ing)|inference|runtime|engine|cuda|rocm|[cgx]pu)\b")
#: Only the server reads these. A file of variables may give them to its clients too.
_SERVING_VARIABLES = re.compile(
    r"VLLM_(ATTENTION_BACKEND|WORKER_MULTIPROC_METHOD|USE_\w+|ALLOW_\w+|CPU_KVCACHE_SPACE)"
    r"|OLLAMA_(KEEP_ALIVE|NUM_PARALLEL|MAX_LOADED_MODELS|FLASH_ATTENTION|ORIGINS)"
    r"|HF_MODEL_ID|MAX_MODEL_LEN|GPU_MEMORY_UTILIZATION|TENSOR_PARALLEL_SIZE"
)
#: Widely used images that hold no engine, and so are not downloaded.
_PLAIN_IMAGES = re.compile(
    r"(docker\.io/)?(library/|bitnami(legacy)?/)?(nginx|httpd|caddy|traefik|haproxy|redis|valkey"
    r"|memcached|postgres(ql)?|mysql|mariadb|mongo(db)?|rabbitmq|busybox|alpine|registry|kubectl)"
    r"|(registry\.k8s\.io|k8s\.gcr\.io|gke\.gcr\.io|quay\.io/(prometheus[\w-]*|jetstack|cilium"
    r"|argoproj|coreos|brancz)|nvcr\.io/nvidia/(k8s|cloud-native)|ghcr\.io/fluxcd)/.*"
    r"|(docker\.io/)?(prom|grafana|istio|envoyproxy|calico|coredns|fluent|otel|curlimages)/.*"
    r"|(docker\.io/)?(qdrant/qdrant|searxng/searxng|cloudflare/cloudflared|tailscale/tailscale)"
)
#: Open WebUI's other images hold Ollama.
_PLAIN_TAGS = re.compile(r"ghcr\.io/open-webui/open-webui:(main|latest|v?[\d.]+)(-slim)?(@.*)?")
#: The tag of Triton's clients.
_SDK = "-py3-sdk"
_MODEL_WORDS = re.compile(r"lama|llm|sglang|\.gguf\b|^--model\b", re.IGNORECASE)
#: These run whatever a file of the team's own says.
_RUNNERS = ("make", "just", "supervisord", "tmux", "screen")
_SYSTEM_FOLDER = re.compile(r"|(/usr)?/(s?bin|lib(exec|64)?(/.*)?)")


def repository_of(reference: str) -> str:
    """It forgives a reference with unresolved parts."""
    name = re.sub(r"\$\{\w+:?-([^}]*)\}", r"\1", reference).partition("@")[0]
    return re.sub(r":[^/]*$", "", name)


def engine_of_image(reference: str) -> str | None:
    """The engine whose name the repository's own name starts with."""
    if reference.endswith(_SDK):
        return None
    return _named(repository_of(reference).rpartition("/")[2], at_start=True)


def engine_named_in(reference: str) -> str | None:
    """For an image that someone gave by itself, and so takes for a server."""
    parts = reversed(repository_of(reference).split("/"))
    return next(filter(None, map(_named, parts)), None)


def hinted_engine(workload: Workload) -> str | None:
    """A name that merely holds an engine's needs a second sign, since clients have such names."""
    reference, origin = workload.image.reference or "", workload.origin
    if engine := workload.engine or engine_of_image(reference):
        return engine
    if engine := engine_in_command(" ".join(_words(workload.invocation))):
        return engine
    *folders, base = repository_of(reference).split("/")
    if is_plain_image(reference) or _is_companion(_spelled(base)) or reference.endswith(_SDK):
        return None
    own_name = origin.container or origin.workload
    if _is_companion(_spelled(own_name)):
        return None
    invocation = workload.invocation
    words = [word.partition("=")[0].replace("_", "-") for word in _words(invocation)]
    by_setting = _fitting(_FLAGS, words) or _fitting(_VARIABLES, invocation.env)
    if by_setting and invocation.entrypoint is None:
        return by_setting
    tag = reference.rpartition("/")[2].partition(":")[2]
    program = posixpath.basename(words[0]) if invocation.entrypoint and words else ""
    sources = (posixpath.basename(each.rstrip("/")) for each in workload.built_from)
    names = (base, tag, own_name, *reversed(folders), *sources)
    by_program = _named(program) and (by_setting or _named(program))
    by_name = next(filter(None, map(_named, names)), by_program)
    if not base or "$" in base:
        return by_name or _described(workload.description)
    serves = (
        by_setting
        or workload.surroundings.gpus
        or any(map(_SERVING_FLAGS.fullmatch, words))
        or any(map(_SERVING_VARIABLES.fullmatch, invocation.env))
        or _described(base)
    )
    return by_name if serves else None


def is_plain(workload: Workload) -> bool:
    """A well-known image, or a service that runs one of the system's own programs."""
    if workload.origin.runner is not Runner.SYSTEMD or workload.image.reference:
        return is_plain_image(workload.image.reference or "") and not workload.surroundings.gpus
    words = _words(workload.invocation)
    folder, _, name = "".join(words[:1]).rpartition("/")
    is_systems = _SYSTEM_FOLDER.fullmatch(folder) and not (
        is_program_name(name) or name in _RUNNERS
    )
    return bool(is_systems) and not any(map(_MODEL_WORDS.search, words))


def is_plain_image(reference: str) -> bool:
    return bool(
        _PLAIN_IMAGES.fullmatch(repository_of(reference)) or _PLAIN_TAGS.fullmatch(reference)
    )


def _described(text: str) -> str | None:
    """The engine that a text names, where it also speaks of serving."""
    return _named(text) if _SERVING_WORDS.search(_spelled(text)) else None


def _named(name: str, *, at_start: bool = False) -> str | None:
    spelled = _spelled(name)
    for engine, pattern in _NAMES.items():
        if re.search(rf"{'^' if at_start else '(^|-)'}({pattern})(-|$)", spelled):
            is_in_front = engine != "litellm" and _IN_FRONT.search(spelled)
            return None if is_in_front or _is_companion(spelled) else engine
    return None


def _is_companion(spelled: str) -> bool:
    return bool(_COMPANION.search(spelled))


def _spelled(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name[:300].lower()).strip("-")


def _words(invocation: Invocation) -> list[str]:
    return [word for field in invocation.command for word in field.word.text.split()]


def _fitting(patterns: dict[str, str], words: Iterable[str]) -> str | None:
    fitting = (e for e, pattern in patterns.items() if any(re.fullmatch(pattern, w) for w in words))
    return next(fitting, None)
