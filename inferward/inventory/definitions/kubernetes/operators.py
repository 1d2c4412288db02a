"""Objects from which an operator or a chart builds a server, and that hold no pod template."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from inferward.domain.missing import Missing
from inferward.inventory.definitions.documents import at, items, table, text
from inferward.inventory.definitions.kubernetes.resources import Resource, tables_in
from inferward.inventory.definitions.kubernetes.template import SCAN_PODS, PodTemplate
from inferward.inventory.launch.programs import USUAL_COMMANDS
from inferward.inventory.workloads.hints import engine_named_in, engine_of_image

#: Every object of these kinds leads to a server, whatever it names.
_SERVING_KINDS = frozenset(
    {
        ("apps.nvidia.com", "NIMService"),
        ("apps.nvidia.com", "NIMPipeline"),
        ("kaito.sh", "Workspace"),
        ("ollama.ayaka.io", "Model"),
        ("ome.io", "InferenceService"),
        ("inference.llmaz.io", "Playground"),
        ("inference.llmkube.dev", "InferenceService"),
    }
)
_ONLY_HANDLES_IMAGES = re.compile(r"Image|Cache|Pull|Build|Scan")
_NAMING_KEY = re.compile(r"image|repo|chart|engine|backend|runtime|framework|^path$|^url$", re.I)
_SERVING_CHARTS = re.compile(r"\b(kubeai|nim-llm|llm-d-modelservice)\b|nvcr\.io/nim/")
_EMBEDDED_IMAGE = re.compile(r"(?:image|repository):[ \t\"']*(\S{1,300})")


def template_of(resource: Resource) -> PodTemplate | None:
    """The little that is known of its server's pod."""
    reader = _READERS.get((resource.group, resource.kind))
    if not (read := reader(resource.spec) if reader else _by_image(resource)):
        return None
    engine, container = read
    rest = Missing(f"the pod that the operator builds from the {resource.kind}", SCAN_PODS)
    spec = {"containers": [{"name": "server", **container}]}
    return PodTemplate(resource, spec, engine=engine, may_inject=True, rest=rest, open_flags=rest)


def may_start_server(resource: Resource, images_read: Sequence[str]) -> bool:
    """Whether it names an engine: as a chart, a runtime, or an image that was not read."""
    if (resource.group, resource.kind) in _SERVING_KINDS:
        return True
    if "." not in resource.group or resource.group.endswith(("k8s.io", "istio.io", "openshift.io")):
        return False
    names: list[str] = []
    # Flux's Kustomization names a folder of manifests, and no chart.
    passed_over = "path" if resource.kind == "Kustomization" else None
    for above, body in tables_in(
        {k: v for k, v in resource.body.items() if k not in ("metadata", "status")}
    ):
        for key, value in body.items():
            if isinstance(value, str) and key != passed_over:
                is_name = _NAMING_KEY.search(above if key == "name" else key)
                names += [value[:300]] if is_name else _EMBEDDED_IMAGE.findall(value)
    unread = (each for each in names if each not in images_read)
    return any(engine_named_in(each) or _SERVING_CHARTS.search(each) for each in unread)


def _by_image(resource: Resource) -> tuple[None, dict[str, Any]] | None:
    """For an object that names an engine's image, and describes no container."""
    spec = resource.spec
    if not engine_of_image(text(spec, "image") or "") or _ONLY_HANDLES_IMAGES.search(resource.kind):
        return None
    if any(body.keys() & {"command", "args", "containers"} for _, body in tables_in(spec)):
        return None
    return None, {"image": spec["image"], "env": items(spec, "env")}


def _kubeai(spec: Mapping[str, Any]) -> tuple[str, dict[str, Any]] | None:
    engine = (text(spec, "engine") or "").lower()
    if engine not in ("vllm", "ollama"):
        return None
    variables = [{"name": name, "value": value} for name, value in table(spec, "env").items()]
    container = {"image": spec.get("image"), "env": variables, "envFrom": spec.get("envFrom")}
    if engine == "ollama":
        return engine, {**container, "command": ["ollama", "serve"]}
    model = re.fullmatch(r"hf://([\w./-]+)", text(spec, "url") or "")
    command = ["vllm", "serve", *([model[1]] if model else [])]
    return engine, {**container, "command": command, "args": spec.get("args")}


def _production_stack(spec: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    image = table(spec, "deploymentConfig", "image")
    name = text(image, "name") and "/".join(
        filter(None, (text(image, k) for k in ("registry", "name")))
    )
    return "vllm", {
        "image": name,
        "command": ["vllm", "serve", *filter(None, [at(spec, "model", "modelURL")])],
        "args": at(spec, "vllmConfig", "extraArgs"),
        "env": items(spec, "vllmConfig", "env"),
    }


def _nim(spec: Mapping[str, Any]) -> tuple[None, dict[str, Any]] | None:
    repository, tag = text(spec, "image", "repository"), text(spec, "image", "tag")
    own = {key: spec.get(key) for key in ("command", "args", "env", "resources")}
    return (None, {"image": f"{repository}:{tag}", **own}) if repository and tag else None


def _llmkube(spec: Mapping[str, Any]) -> tuple[str, dict[str, Any]] | None:
    engine = engine_named_in(text(spec, "runtime") or "llama.cpp")
    if engine is None or spec.keys() & {"command", "args"}:
        return None
    return engine, {
        "image": spec.get("image"),
        "command": list(USUAL_COMMANDS[engine]),
        "args": spec.get("extraArgs"),
        "env": spec.get("env"),
    }


_READERS: Mapping[
    tuple[str, str], Callable[[Mapping[str, Any]], tuple[str | None, dict[str, Any]] | None]
] = {
    ("kubeai.org", "Model"): _kubeai,
    ("production-stack.vllm.ai", "VLLMRuntime"): _production_stack,
    ("apps.nvidia.com", "NIMService"): _nim,
    ("inference.llmkube.dev", "InferenceService"): _llmkube,
}
