"""A small vLLM Deployment, for tests of what follows a definition's reading."""

import yaml

SHM = "GHSA-6757-hggm-hp2w"
RISKY = ["/model", "--mm-processor-cache-type", "shm", "--enable-scale-out"]


def deployment(name="chat", *, labels=None, volumes=(), beside=(), **container):
    server = {"name": "server", "image": "vllm/vllm-openai:v0.31.0", **container}
    pod = {"containers": [server, *beside], "volumes": list(volumes)}
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name, "namespace": "inference", "labels": labels or {}},
        "spec": {"template": {"metadata": {"labels": {"app": name}}, "spec": pod}},
    }


def config_map(name, data):
    metadata = {"name": name, "namespace": "inference"}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}


def mounting(target, source=None):
    """Arguments for `deployment`. The volume is a claim, unless `source` says otherwise."""
    volume = {"name": "v", **(source or {"persistentVolumeClaim": {"claimName": "store"}})}
    return {"volumes": [volume], "volumeMounts": [{"name": "v", "mountPath": target}]}


def variables(**values):
    return [{"name": name, "value": value} for name, value in values.items()]


def write_manifests(path, *objects):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump_all(objects, sort_keys=False))
    return path
