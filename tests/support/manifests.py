"""Small Kubernetes objects, and the workloads that are read from them."""

import json

import yaml

from inferward.inventory.definitions import kubernetes
from inferward.inventory.definitions.definition import Definition
from inferward.inventory.definitions.kubernetes.workloads import workloads_of
from inferward.inventory.workloads.discovery import Discovery
from inferward.settings import Settings

IMAGE = "vllm/vllm-openai:v0.31.0"
DIGEST = "sha256:" + "a" * 64


def resource(kind, name="chat", api="v1", meta=None, **body):
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name, **(meta or {})}, **body}


def container(**fields):
    return {"name": "server", "image": IMAGE, **fields}


def pod_template(pod=None, **fields):
    spec = {"containers": [container(**fields)], **(pod or {})}
    return {"metadata": {"labels": {"app": "chat"}}, "spec": spec}


def deployment(pod=None, meta=None, **fields):
    spec = {"template": pod_template(pod, **fields)}
    return resource("Deployment", api="apps/v1", meta=meta, spec=spec)


def config_map(data, name="runtime", **more):
    return resource("ConfigMap", name, data=data, **more)


def variables(**values):
    return [
        {"name": name, "valueFrom" if isinstance(value, dict) else "value": value}
        for name, value in values.items()
    ]


def owned_by(kind, name):
    return {"ownerReferences": [{"kind": kind, "name": name, "controller": True}]}


def running_pod(
    name, owner=None, labels=None, image_id=f"vllm/vllm-openai@{DIGEST}", pod=None, **fields
):
    meta = {"namespace": "llm", "labels": labels or {}, **(owned_by(*owner) if owner else {})}
    spec = pod_template(pod, **fields)["spec"]
    state = {"running": {"startedAt": "2026-05-02T10:00:00Z"}} if image_id else {"waiting": {}}
    statuses = [{"name": spec["containers"][0]["name"], "imageID": image_id, "state": state}]
    status = {"phase": "Running", "podIP": "10.0.0.7", "containerStatuses": statuses}
    return resource("Pod", name, meta=meta, spec=spec, status=status)


def as_yaml(*objects):
    return yaml.safe_dump_all(json.loads(json.dumps(objects)), sort_keys=False)


def read_files(files, **options):
    """`files` gives each name its text, or its objects."""
    texts = {
        name: each if isinstance(each, str) else as_yaml(*each) for name, each in files.items()
    }
    definitions = [Definition(name, text) for name, text in texts.items()]
    return kubernetes.read(definitions, Discovery(Settings.from_environment(), **options))


def read(*objects, **options):
    return read_files({"app.yaml": objects}, **options)


def read_one(*objects, **options):
    [workload] = read(*objects, **options).workloads
    return workload


def live(*objects, unseen=None):
    discovery = Discovery(Settings.from_environment())
    return workloads_of(objects, discovery, cluster="prod", unseen=unseen or {}).workloads


def shown(field):
    """Its text, with each unresolved part in angle brackets."""
    return "".join(f"<{part.text}>" if part.missing else part.text for part in field.text)


def command_of(workload):
    invocation = workload.invocation
    return [shown(each) for each in (*(invocation.entrypoint or ()), *(invocation.arguments or ()))]


def env_of(workload):
    return {name: shown(value) for name, value in workload.invocation.env.items()}
