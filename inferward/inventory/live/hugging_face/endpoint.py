"""From the API's description of an Inference Endpoint to a workload."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from inferward.domain.missing import Missing
from inferward.domain.origin import Origin, Runner
from inferward.domain.surroundings import HealthCheck, Hosting, Mount, MountKind, Port, Surroundings
from inferward.inventory.definitions.documents import at, items, table, text
from inferward.inventory.images.reference import Reference
from inferward.inventory.launch.invocation import HubModel, Invocation, Volume
from inferward.inventory.launch.shell.state import Field, fields_of, unresolved
from inferward.inventory.workloads.workload import ImageChoice, Store, Workload

_REPOSITORY = "/repository"
_PLATFORM_FLAGS = Missing(
    "the flags that Inference Endpoints adds",
    "scan its image with the arguments that the endpoint's log shows",
)
_SEE_SETTINGS = "scan its image with the settings that the endpoint's page shows"
#: A tag that names a release or a build is not expected to move.
_FIXED_TAG = re.compile(r"(^|-)(v?\d+\.\d+\.\d+|b\d{4,}|(sha-)?[0-9a-f]{7,40}$)")


@dataclass(frozen=True)
class _Variant:
    """How the settings under a key of `model.image` reach its engine: `--flag` or VARIABLE."""

    engine: str | None = None
    model: str | None = None
    settings: Mapping[str, str] = field(default_factory=dict)


_VLLM = _Variant(
    "vllm",
    "--model",
    {
        "port": "--port",
        "tensorParallelSize": "--tensor-parallel-size",
        "dataParallelSize": "--data-parallel-size",
        "maxNumSeqs": "--max-num-seqs",
        "maxNumBatchedTokens": "--max-num-batched-tokens",
        "kvCacheDtype": "--kv-cache-dtype",
    },
)
_TGI = _Variant(
    "tgi",
    "MODEL_ID",
    {
        "maxBatchPrefillTokens": "MAX_BATCH_PREFILL_TOKENS",
        "maxBatchTotalTokens": "MAX_BATCH_TOTAL_TOKENS",
        "maxInputLength": "MAX_INPUT_LENGTH",
        "maxTotalTokens": "MAX_TOTAL_TOKENS",
        "quantize": "QUANTIZE",
    },
)
_SGLANG = _Variant("sglang", "--model-path", {"port": "--port", "tensorParallelSize": "--tp-size"})
_LLAMA_CPP = _Variant(
    "llama.cpp",
    settings={
        "port": "LLAMA_ARG_PORT",
        "modelPath": "LLAMA_ARG_MODEL",
        "mmprojModelPath": "LLAMA_ARG_MMPROJ",
        "ctxSize": "LLAMA_ARG_CTX_SIZE",
        "nParallel": "LLAMA_ARG_N_PARALLEL",
        "nGpuLayers": "LLAMA_ARG_N_GPU_LAYERS",
        "threadsHttp": "LLAMA_ARG_THREADS_HTTP",
        "embeddings": "LLAMA_ARG_EMBEDDINGS",
    },
)
#: By how the key begins, in lower case: `vLLMNeuron` and `tgiTpu` are variants too.
_VARIANTS = {"vllm": _VLLM, "tgi": _TGI, "sglang": _SGLANG, "llamacpp": _LLAMA_CPP}


def workload_of(endpoint: object, namespace: str, name: str) -> Workload:
    model, state = table(endpoint, "model"), text(endpoint, "status", "state")
    images = table(model, "image")
    key = next((key for key in images if images[key] is not None), "")
    container = table(images, key)
    variant = next((v for k, v in _VARIANTS.items() if key.lower().startswith(k)), _Variant())
    image = text(container, "url") or None
    no_image = Missing(f"the image that Hugging Face runs for the variant {key}", "give --image")
    repository = text(model, "repository")
    served = HubModel(repository, text(model, "revision") or None) if repository else None
    settings = dict(_settings(variant, container))
    flags = [word for pair in settings.items() if pair[0].startswith("--") for word in pair]
    variables = {k: fields_of([v])[0] for k, v in settings.items() if not k.startswith("--")}
    command = _words(at(model, "command"), "command")
    # Whether the platform's flags also follow a command of the user's is not documented.
    arguments = (*fields_of([] if command else flags), *_words(at(model, "args"), "arguments"))
    env, open_variables = _variables(model, container)
    return Workload(
        id=f"hf/{namespace}/{name}",
        name=f"{namespace}/{name}",
        origin=Origin(Runner.HUGGING_FACE, "endpoint", name, namespace=namespace, state=state),
        image=ImageChoice(image, (Store.REGISTRY,), missing=None if image else no_image),
        invocation=Invocation(
            entrypoint=command or None,
            arguments=arguments or None,
            env={**variables, **env},
            open_variables=open_variables,
            open_flags=_PLATFORM_FLAGS,
            volumes=(Volume(Mount(_REPOSITORY, MountKind.VOLUME, repository), model=served),),
            replaced={"*": why} if (why := _other_image(image, state)) else {},
        ),
        surroundings=_surroundings(endpoint, container),
        engine=variant.engine,
        labels=_labels(endpoint),
    )


def _settings(variant: _Variant, container: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    if variant.model:
        yield variant.model, _REPOSITORY
    for key, name in variant.settings.items():
        value = text(container, key)
        if value and value != "false":
            yield name, f"{_REPOSITORY}/{value}" if key.endswith("Path") else value


def _words(value: object, what: str) -> tuple[Field, ...]:
    unread = unresolved("...", Missing(f"the endpoint's {what}", _SEE_SETTINGS), splits=True)
    if not isinstance(value, list | None):
        return (unread,)
    return tuple(unread if (w := text(v)) is None else fields_of([w])[0] for v in value or ())


def _variables(model: object, container: object) -> tuple[dict[str, Field], Missing | None]:
    """Custom containers used to keep their variables beside the image."""
    env = {}
    for name, value in {**table(container, "env"), **table(model, "env")}.items():
        why = Missing(f"the value of ${name}", _SEE_SETTINGS)
        env[name] = unresolved(f"${name}", why) if (v := text(value)) is None else fields_of([v])[0]
    for name in table(model, "secrets"):
        why = Missing(f"the value of ${name}, a secret of the endpoint", "give it with --env")
        env[name] = unresolved(f"${name}", why)
    is_whole = all(isinstance(at(model, key), dict | None) for key in ("env", "secrets"))
    return env, None if is_whole else Missing("the endpoint's variables", _SEE_SETTINGS)


def _other_image(image: str | None, state: str | None) -> Missing | None:
    """Why the replicas may run another image than the one that its name leads to now."""
    if state in ("updating", "updateFailed"):
        what = "the image and settings of the replicas from before the update"
        return Missing(what, "scan it again once the update is through")
    named = Reference.parse(image or "")
    if named and not (named.digest or _FIXED_TAG.search(named.selector)):
        what = f"which image the tag {named.selector} named when the endpoint pulled it"
        return Missing(what, "give the endpoint a release's tag, or a digest")
    return None


def _surroundings(endpoint: object, container: object) -> Surroundings:
    security, port = text(endpoint, "type"), text(container, "port")
    route = text(container, "healthRoute") or text(endpoint, "healthRoute")
    compute = table(endpoint, "compute")
    kind, size = text(compute, "instanceType") or "gpu", text(compute, "instanceSize") or "x1"
    has_gpus = (text(compute, "accelerator") or "cpu").lower() != "cpu"
    return Surroundings(
        ports=(Port(port),) if port else (),
        health_checks=(HealthCheck("readiness", "http", route, port),) if route else (),
        gpus={kind: re.sub(r"^x(?=\d)", "", size)} if has_gpus else {},
        hosting=Hosting(
            security="authenticated" if security == "protected" else security,
            vendor=text(endpoint, "provider", "vendor"),
            region=text(endpoint, "provider", "region") or text(compute, "geoRegion"),
            url=text(endpoint, "status", "url"),
        ),
    )


def _labels(endpoint: object) -> dict[str, str]:
    """Tags have no values, so people write `team=search` or `team:search`."""
    tags = filter(None, map(text, items(endpoint, "tags")))
    return {
        name: "".join(value) for name, *value in (re.split("[=:]", t, maxsplit=1) for t in tags)
    }
