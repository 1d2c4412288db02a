"""KServe's LLMInferenceServices, and the configurations that they are built from."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import reduce
from typing import Any

from inferward.domain.missing import Missing
from inferward.domain.surroundings import Service, ServicePort
from inferward.inventory.definitions.documents import at, items, table, text
from inferward.inventory.definitions.kubernetes.finding import templates_of
from inferward.inventory.definitions.kubernetes.kserve import model_volume
from inferward.inventory.definitions.kubernetes.merging import merged, with_first
from inferward.inventory.definitions.kubernetes.references import References
from inferward.inventory.definitions.kubernetes.resources import Resource, substituted, texts
from inferward.inventory.definitions.kubernetes.routes import platform_route
from inferward.inventory.definitions.kubernetes.template import PodTemplate

SERVICE, CONFIG = "LLMInferenceService", "LLMInferenceServiceConfig"
_MAIN = "main"
_EXTRA = "VLLM_ADDITIONAL_ARGS"
#: Each role, and the keys that lead to its pod's spec.
_ROLES = {
    "main": ("template",),
    "worker": ("worker",),
    "prefill": ("prefill", "template"),
    "prefill-worker": ("prefill", "worker"),
}
_FIELD = re.compile(r"\{\{-?\s*\.(Spec\.Model\.Name|ObjectMeta\.Name|ObjectMeta\.Namespace)\s*\}\}")


def configs_of(service: Resource, references: References) -> list[Resource | Missing]:
    """In the order in which they are merged: the cluster's presets, then `baseRefs`."""
    names = [text(each, "name") for each in items(service.spec, "baseRefs")]
    bases = [_config(name, service, references) for name in names]
    spec = _merged_spec(bases, service)
    parts = (
        {"decode-": spec, "prefill-": table(spec, "prefill")} if "prefill" in spec else {"": spec}
    )
    presets = (f"kserve-config-llm-{prefix}{_shape(part)}" for prefix, part in parts.items())
    return [*(_config(name, service, references) for name in presets), *bases]


def service_templates(service: Resource, references: References) -> Iterator[PodTemplate]:
    configs = configs_of(service, references)
    spec = _merged_spec(configs, service)
    values = {
        "Spec.Model.Name": text(spec, "model", "name") or service.name,
        "ObjectMeta.Name": service.name,
        "ObjectMeta.Namespace": service.namespace,
    }
    spec = substituted(spec, _FIELD, lambda match: values[match[1]])
    # A base that is out of sight is named first: unlike a preset, it is the team's own.
    rest = next((each for each in reversed(configs) if isinstance(each, Missing)), None)
    retagged = {
        k: v for e in (*configs, service) if isinstance(e, Resource) for k, v in e.retagged.items()
    }
    source = replace(service, retagged=retagged)
    name = f"{service.name}-kserve-workload-svc"
    services = (Service(name, "ClusterIP", (ServicePort("8000", "8000"),), place=service.place),)
    is_routed = at(spec, "router", "route") is not None
    routes = platform_route("KServe", service.name, {}, service) if is_routed else ()
    routes = tuple(replace(each, rewrites=True) for each in routes)
    for role, keys in _ROLES.items():
        if role == "main" or at(spec, *(keys[:1] if role == "prefill" else keys)) is not None:
            yield replace(_template(source, spec, role, rest), services=services, routes=routes)
    yield from _router_templates(source, spec, rest)


def config_templates(config: Resource) -> Iterator[PodTemplate]:
    """For a configuration that no service in the input uses."""
    rest = Missing(f"the {SERVICE} that builds on {config.name}", "scan the two together")
    for role, keys in _ROLES.items():
        if at(config.spec, *keys, "containers"):
            yield replace(_template(config, config.spec, role, rest), open_flags=rest)
    yield from _router_templates(config, config.spec, rest)


def _router_templates(
    source: Resource, spec: Mapping[str, Any], rest: Missing | None
) -> Iterator[PodTemplate]:
    """The scheduler's pods. Its tokenizer is a vLLM that only renders."""
    for each in templates_of(replace(source, body={"router": spec.get("router")})):
        yield replace(each, source=source, rest=rest)


def _config(name: str | None, service: Resource, references: References) -> Resource | Missing:
    if references.candidates(CONFIG, name, service):
        return references.find(CONFIG, name, service)
    # KServe then looks in its own namespace.
    return references.find(
        CONFIG, name, replace(service, body={"metadata": {"namespace": "kserve"}})
    )


def _merged_spec(configs: list[Resource | Missing], service: Resource) -> Mapping[str, Any]:
    specs = (each.spec for each in (*configs, service) if isinstance(each, Resource))
    return table(reduce(merged, specs))


def _shape(part: Mapping[str, Any]) -> str:
    if part.get("worker") is None:
        return "template"
    is_data = table(part, "parallelism").keys() & {"data", "dataLocal"}
    return f"worker-{'data' if is_data else 'pipeline'}-parallel"


def _template(
    source: Resource, spec: Mapping[str, Any], role: str, rest: Missing | None
) -> PodTemplate:
    keys = _ROLES[role]
    part = table(spec, *keys[:-1])
    pod = with_first(table(spec, *keys), {"name": _MAIN})
    main, *others = pod["containers"]
    labels = {**texts(part, "labels"), "app.kubernetes.io/name": source.name}
    labels["app.kubernetes.io/part-of"] = "llminferenceservice"
    volumes = (model_volume(at(spec, "model", "uri")),)
    template = PodTemplate(
        source, pod, labels, role=role, may_inject=True, rest=rest, volumes=volumes
    )
    if rest is None or not isinstance(main, dict) or main.get("command"):
        # The presets have no `args`, but a base of the team's own may.
        return template if at(main, "args") else replace(template, open_flags=rest)
    main = {**main, "command": ["/bin/bash", "-c", _usual_script(main, part), "--"]}
    return replace(
        template,
        spec={**pod, "containers": [main, *others]},
        engine="vllm",
        open_flags=Missing(f"flags from {rest.what}", rest.settle),
        notes=("Its command is in a preset of the cluster, so KServe's usual one was assumed.",),
    )


def _usual_script(main: Mapping[str, Any], part: Mapping[str, Any]) -> str:
    """What KServe's presets have in common. They too evaluate the variable and the arguments."""
    words = ["exec vllm serve", "$MODEL_DIR"]
    for kind in ("tensor", "pipeline", "data"):
        if (size := text(part, "parallelism", kind) or "").isdigit():
            words.append(f"--{kind}-parallel-size={size}")
    if main.get("envFrom") or any(text(each, "name") == _EXTRA for each in items(main, "env")):
        words.append(f"${_EXTRA}")
    return f'eval "{" ".join(words)} $*"'
