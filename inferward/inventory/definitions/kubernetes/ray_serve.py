"""The servers that a RayService or a RayJob runs, which no container's command shows."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from inferward.domain.errors import BadInputError
from inferward.domain.missing import Missing
from inferward.inventory.definitions.documents import (
    at,
    excerpts_of,
    items,
    load_documents,
    switch,
    table,
    text,
)
from inferward.inventory.definitions.kubernetes.expansion import IN_VALUE, marked, scalar_text
from inferward.inventory.definitions.kubernetes.ray import NODE_TYPE
from inferward.inventory.definitions.kubernetes.references import References
from inferward.inventory.definitions.kubernetes.resources import Resource, tables_in
from inferward.inventory.definitions.kubernetes.template import PodTemplate, containers_of, entries
from inferward.inventory.launch.invocation import Invocation
from inferward.inventory.launch.programs import holds_server_command
from inferward.inventory.launch.shell.state import Field, fields_of, unresolved
from inferward.inventory.workloads.workload import Workload

_NOTE = (
    "Ray Serve answers HTTP here, not vLLM's own server. The engine's settings are shown as the "
    "flags of `vllm serve`."
)
_OWN_SERVER = "serve the model with `vllm serve`, for every setting to be known"
_OPEN = Missing("the settings that Ray Serve gives vLLM", _OWN_SERVER)
_INSTALLED = Missing("what Ray's runtime_env installs", "install it when the image is built")
_CODE_KEYS = ("pip", "uv", "conda", "py_modules", "py_executable", "image_uri", "container")
_ON_WORKERS = Missing(
    "the image that the model runs in, since Ray's workers have another than its head",
    "give the head and the workers one image",
)
_SWITCH = re.compile(r"true|false|yes|no|on|off", re.IGNORECASE)


def served_by(head: Workload, template: PodTemplate, references: References) -> list[Workload]:
    """What stands for a pod's main container: itself, unless it is the head of such a cluster."""
    kind, name, source = head.origin.kind, head.origin.workload, template.source
    if kind not in ("RayService", "RayJob") or template.labels.get(NODE_TYPE) != "head":
        return [head]
    owner = source if source.kind == kind else references.first(kind, name, source)
    if kind == "RayJob":
        return [head, *_job(head, owner)] if owner else [head]
    own = [head] if holds_server_command(" ".join(head.invocation.words)) else []
    if owner is None:
        settle = references.unseen[kind].settle if kind in references.unseen else "scan it too"
        return [*own, _unread(head, "serve", Missing(f"what the RayService {name} serves", settle))]
    written = owner.spec.get("serveConfigV2")
    head = replace(head, invocation=_on_workers(head.invocation, owner))
    head = replace(head, excerpts=(*head.excerpts, *excerpts_of(written)))
    try:
        config = (
            [written] if isinstance(written, dict) else load_documents(text(written) or "", name)[0]
        )
    except BadInputError:
        config = []
    served = [
        w for each in config for a in items(each, "applications") for w in _application(head, a)
    ]
    why = Missing(f"what the RayService {name} serves", "mend its serveConfigV2")
    return [*own, *(served or [_unread(head, "serve", why, text(written) or "")])]


def _job(head: Workload, job: Resource) -> Iterator[Workload]:
    written = job.spec.get("entrypoint")
    if isinstance(written, str) and holds_server_command(written):
        invocation = _on_workers(head.invocation, job)
        if job.spec.get("runtimeEnvYAML"):
            invocation = replace(invocation, open_variables=_INSTALLED, replaced={"*": _INSTALLED})
        invocation = replace(
            invocation, entrypoint=fields_of(["sh", "-c", written]), arguments=None
        )
        yield replace(
            head, id=f"{head.id}/job", invocation=invocation, excerpts=excerpts_of(written)
        )


def _on_workers(invocation: Invocation, owner: Resource) -> Invocation:
    """The engine runs on any node, so what differs between the head and the workers is unknown."""
    cluster = table(owner.spec, "rayClusterConfig") or table(owner.spec, "rayClusterSpec")
    groups = (cluster.get("headGroupSpec"), *items(cluster, "workerGroupSpecs"))
    specs = (table(group, "template", "spec") for group in groups)
    head, *workers = [next((e.body for e in containers_of(spec)), {}) for spec in specs]
    env, replaced = dict(invocation.env), dict(invocation.replaced)
    differs = Missing("the variables of Ray's workers", "give the head and the workers the same")
    for worker in workers:
        mine, theirs = items(head, "env"), items(worker, "env")
        names = [
            text(each, "name") for each in (*mine, *theirs) if (each in mine) != (each in theirs)
        ]
        env |= {name: unresolved(f"${name}", differs) for name in names if name}
        if worker.get("image") != head.get("image") or at(worker, "lifecycle", "postStart"):
            replaced["*"] = _ON_WORKERS
        if worker.get("envFrom") != head.get("envFrom"):
            invocation = replace(invocation, open_variables=invocation.open_variables or differs)
    return replace(invocation, env=env, replaced=replaced)


def _application(head: Workload, application: object) -> Iterator[Workload]:
    name = text(application, "name") or "default"
    head = _in_runtime(head, table(application, "runtime_env"))
    arguments = at(application, "args")
    configs = [(key, each) for key, each in tables_in(arguments) if "model_loading_config" in each]
    for key, config in configs:
        role = key.removesuffix("_config") if key in ("prefill_config", "decode_config") else ""
        yield _model(_in_runtime(head, table(config, "runtime_env")), config, role)
    if any(not isinstance(each, dict) for each in entries(at(arguments, "llm_configs"))):
        why = Missing(
            f"the files that hold the llm_configs of {name}", "write them in serveConfigV2"
        )
        yield _unread(head, name, why, "vllm")
    elif not configs:
        why = Missing(f"what the Ray Serve application {name} runs", _OWN_SERVER)
        yield _unread(head, name, why, json.dumps(application))


def _unread(head: Workload, name: str, why: Missing, hint: str = "") -> Workload:
    """Code that may use any engine of the image. `hint` is text that may name one."""
    command = (unresolved("serve", why, splits=True),)
    invocation = replace(head.invocation, entrypoint=command, arguments=None, open_flags=why)
    engine = "vllm" if re.search(r"vllm|serve\.llm", hint, re.IGNORECASE) else None
    return replace(head, id=f"{head.id}/{name}", invocation=invocation, engine=engine)


def _in_runtime(workload: Workload, runtime: Mapping[str, Any]) -> Workload:
    invocation = workload.invocation
    env = {str(name): _field(value) for name, value in table(runtime, "env_vars").items()}
    replaced = {"*": _INSTALLED} if any(runtime.get(key) for key in _CODE_KEYS) else {}
    env, replaced = {**invocation.env, **env}, {**replaced, **invocation.replaced}
    return replace(workload, invocation=replace(invocation, env=env, replaced=replaced))


def _model(head: Workload, config: Mapping[str, Any], role: str) -> Workload:
    name = text(config, "model_loading_config", "model_id") or "model"
    source = at(config, "model_loading_config", "model_source")
    bucket = Missing("the model, which Ray downloads from a bucket", "pass --model-dir")
    model = unresolved("$MODEL", bucket) if isinstance(source, dict) else _field(source or name)
    flags = [word for item in table(config, "engine_kwargs").items() for word in _flag(*item)]
    if config.get("lora_config"):
        flags += fields_of(["--enable-lora"])
    invocation = replace(
        head.invocation,
        entrypoint=fields_of(["vllm", "serve"]),
        arguments=(model, *flags),
        open_flags=head.invocation.open_flags or _OPEN,
    )
    identity = "/".join(filter(None, (head.id, name, role)))
    return replace(
        head, id=identity, invocation=invocation, engine="vllm", notes=(*head.notes, _NOTE)
    )


def _flag(key: str, value: object) -> tuple[Field, ...]:
    name = key.replace("_", "-")
    if value is None:
        return ()
    if _SWITCH.fullmatch(text(value) or ""):
        return fields_of([f"--{name}" if switch(value) else f"--no-{name}"])
    is_several = isinstance(value, list) and not any(isinstance(each, dict) for each in value)
    return (*fields_of([f"--{name}"]), *map(_field, entries(value) if is_several else [value]))


def _field(value: object) -> Field:
    written = scalar_text(value)
    return Field(marked(json.dumps(_typed(value)) if written is None else written, IN_VALUE))


def _typed(value: object) -> object:
    """With the numbers and switches that YAML would have made of its scalars."""
    if isinstance(value, dict):
        return {key: _typed(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_typed(each) for each in value]
    if isinstance(value, str) and re.fullmatch(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?", value):
        return json.loads(value)
    return switch(value) if _SWITCH.fullmatch(text(value) or "") else value
