"""Objects as a cluster's controllers and kubelets would have left them."""

import json
from typing import NamedTuple

from tests.support.registries import push

EXPOSED = ("/model", "--mm-processor-cache-type", "shm", "--enable-scale-out")


class Pulled(NamedTuple):
    reference: str
    digest: str

    @property
    def image_id(self):
        return f"{self.reference.rpartition(':')[0]}@{self.digest}"


def pushed(layout, reference, *options):
    push(layout, reference, *options)
    return Pulled(
        reference, json.loads((layout / "index.json").read_text())["manifests"][0]["digest"]
    )


def described(version, kind, namespace, name, labels=None, owner=None, **content):
    metadata = {"name": name, "labels": labels or {}}
    if namespace:
        metadata["namespace"] = namespace
    if owner:
        reference = {key: owner[key] for key in ("apiVersion", "kind")}
        reference |= {"name": owner["metadata"]["name"], "uid": owner["metadata"].get("uid", "1")}
        metadata["ownerReferences"] = [{**reference, "controller": True}]
    return {"apiVersion": version, "kind": kind, "metadata": metadata, **content}


def node(architecture):
    status = {"nodeInfo": {"architecture": architecture, "operatingSystem": "linux"}}
    return described("v1", "Node", None, architecture, status=status)


def controller(kind, namespace, name, owner=None, labels=None):
    """Its own template is beside the point: a scan reads the pods."""
    own = {"made-by": name}
    pod_spec = {"containers": [{"name": "unused", "image": "unused"}]}
    template = {"metadata": {"labels": own}, "spec": pod_spec}
    job = {"template": {"spec": {**pod_spec, "restartPolicy": "Never"}}}
    version, spec = {
        "Job": ("batch/v1", job),
        "CronJob": ("batch/v1", {"schedule": "@daily", "jobTemplate": {"spec": job}}),
        "ReplicationController": ("v1", {"template": template}),
    }.get(kind, ("apps/v1", {"selector": {"matchLabels": own}, "template": template}))
    return described(version, kind, namespace, name, labels, owner, spec=spec)


def running_pod(
    namespace, name, image, args=EXPOSED, *, labels=None, owner=None, container=None, **spec
):
    server = {"name": "server", "image": image.reference, "args": list(args), **(container or {})}
    status = {
        "name": "server",
        "image": image.reference,
        "imageID": image.image_id,
        "ready": True,
        "restartCount": 0,
        # After every ConfigMap that a test makes.
        "state": {"running": {"startedAt": "2999-01-01T00:00:00Z"}},
    }
    return described(
        *("v1", "Pod", namespace, name, labels, owner),
        spec={"nodeName": "amd64", "containers": [server], **spec},
        status={"phase": "Running", "containerStatuses": [status]},
    )
