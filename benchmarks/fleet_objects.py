"""A cluster's objects: 500 Deployments of ten pods each, seven in ten of them vLLM servers."""

from collections.abc import Iterator, Mapping
from typing import Any

from fleet_images import APPLICATIONS, SERVERS

from tests.support.running_pods import Pulled, controller, described

WORKLOADS, REPLICAS, NAMESPACES, NODES = 500, 10, 50, 200
_EXPOSING = ["--mm-processor-cache-type", "shm", "--enable-scale-out"]
_STARTED = "2999-01-01T00:00:00Z"
Object = dict[str, Any]


def image_of(workload: int, replica: int) -> str:
    """One server in seven is in the middle of a rollout."""
    if workload % 10 >= 7:
        return APPLICATIONS[workload % len(APPLICATIONS)]
    return list(SERVERS)[(workload + _revision(workload, replica)) % len(SERVERS)]


def is_exposing(workload: int) -> bool:
    return workload % 3 == 0


def pod_name(workload: int, replica: int) -> str:
    return f"app-{workload}-r{_revision(workload, replica)}-p{replica}"


def _revision(workload: int, replica: int) -> int:
    return int(workload % 10 == 0 and replica >= 6)


def infrastructure() -> Iterator[Object]:
    for number in range(NAMESPACES):
        labels = {"team": f"team-{number}", "environment": ("prod", "staging")[number % 2]}
        yield described("v1", "Namespace", None, f"team-{number}", labels)
        root = {"ca.crt": "A" * 1100}
        yield described("v1", "ConfigMap", f"team-{number}", "kube-root-ca.crt", data=root)
    held = [{"names": [f"r.example/held-{n}@sha256:{n:064x}"], "sizeBytes": n} for n in range(50)]
    status = {"nodeInfo": {"architecture": "amd64", "operatingSystem": "linux"}, "images": held}
    for number in range(NODES):
        labels = {"kubernetes.io/arch": "amd64", "kubernetes.io/os": "linux"}
        yield described("v1", "Node", None, f"node-{number}", labels, status=status)


def workload_objects(number: int, images: Mapping[str, Pulled]) -> Iterator[Object]:
    namespace, name = f"team-{number % NAMESPACES}", f"app-{number}"
    labels = {"app": name, "app.kubernetes.io/name": name, "app.kubernetes.io/managed-by": "Helm"}
    data = {"MODEL": f"/models/m{number}", "EXTRA": "--no-enable-log-requests"}
    data["vllm.yaml"] = f"max-num-seqs: {number + 1}\n"
    yield described("v1", "ConfigMap", namespace, name, data=data)
    service = {"selector": {"app": name}, "ports": [{"port": 80, "targetPort": "http"}]}
    yield described("v1", "Service", namespace, name, spec=service)
    if number % 4 == 0:
        ingress = {"defaultBackend": {"service": {"name": name, "port": {"number": 80}}}}
        yield described("networking.k8s.io/v1", "Ingress", namespace, name, spec=ingress)
        policy = {"podSelector": {"matchLabels": {"app": name}}, "ingress": [{}]}
        yield described("networking.k8s.io/v1", "NetworkPolicy", namespace, name, spec=policy)
    yield (deployment := controller("Deployment", namespace, name, labels=labels))
    # Old ReplicaSets stay behind.
    sets = [controller("ReplicaSet", namespace, f"{name}-r{n}", deployment) for n in range(4)]
    yield from sets
    for replica in range(REPLICAS):
        revision = _revision(number, replica)
        yield described(
            *("v1", "Pod", namespace, pod_name(number, replica)),
            labels=labels | {"pod-template-hash": f"r{revision}"},
            owner=sets[revision],
            **_pod(number, replica, images),
        )


def _launch(number: int) -> Object:
    flags = ["--max-model-len", str(4096 + number), "--served-model-name", f"m{number}"]
    flags += ["--tensor-parallel-size=2", *(_EXPOSING if is_exposing(number) else [])]
    return (
        {"args": [f"/models/m{number}", *flags]},
        {"args": ["$(MODEL)", "--config", "/etc/vllm/vllm.yaml", *flags]},
        {"command": ["/bin/sh", "-c", f'cd /tmp && exec vllm serve "$MODEL" {" ".join(flags)}']},
        {"command": ["/app/start.sh"], "args": flags},
    )[number // 10 % 4]


def _pod(number: int, replica: int, images: Mapping[str, Pulled]) -> Object:
    token, main = f"kube-api-access-{number:03}{replica:02}", image_of(number, replica)
    own_name = {"name": "POD_NAME", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}
    secret = {"name": "HF_TOKEN", "valueFrom": {"secretKeyRef": {"name": "hub", "key": "token"}}}
    probe = {"httpGet": {"path": "/health", "port": "http"}, "periodSeconds": 10}
    mounts = {"models": "/models", "config": "/etc/vllm", "shm": "/dev/shm"}
    details = {
        "envFrom": [{"configMapRef": {"name": f"app-{number}"}}],
        "ports": [{"name": "http", "containerPort": 8000}],
        "livenessProbe": probe,
        "readinessProbe": probe,
    }
    if main in SERVERS:
        details |= _launch(number) | {"resources": {"limits": {"nvidia.com/gpu": "2"}}}

    def container(name: str, image: str, paths: Mapping[str, str], **more: object) -> Object:
        paths = {**paths, token: "/var/run/secrets/kubernetes.io/serviceaccount"}
        settings = [{"name": f"SETTING_{n}", "value": f"{name}-{number}-{n}"} for n in range(8)]
        return {
            "name": name,
            "image": images[image].reference,
            "env": [own_name, secret, *settings],
            "volumeMounts": [{"name": key, "mountPath": path} for key, path in paths.items()],
            "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}},
            "securityContext": {"runAsUser": 1000, "capabilities": {"drop": ["ALL"]}},
            **more,
        }

    def status(each: Object, state: Object) -> Object:
        image_id = next(i.image_id for i in images.values() if i.reference == each["image"])
        names = {"name": each["name"], "image": each["image"], "imageID": image_id}
        running_as = f"containerd://{number * REPLICAS + replica:064x}"
        return {
            **names,
            "containerID": running_as,
            "ready": True,
            "restartCount": 0,
            "state": state,
        }

    containers = [container("main", main, mounts, **details), container("proxy", "proxy", {})]
    containers += [container("logs", "log-shipper", {})] if number % 2 else []
    first = container("download", "downloader", {"models": "/models"}, args=[f"m{number}"])
    sources = [
        {"serviceAccountToken": {"path": "token"}},
        {"configMap": {"name": "kube-root-ca.crt"}},
    ]
    spec = {
        "nodeName": f"node-{(number * REPLICAS + replica) % NODES}",
        "serviceAccountName": "default",
        "initContainers": [first],
        "containers": containers,
        "tolerations": [{"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"}],
        "volumes": [
            {"name": "models", "persistentVolumeClaim": {"claimName": "models"}},
            {"name": "config", "configMap": {"name": f"app-{number}"}},
            {"name": "shm", "emptyDir": {"medium": "Memory"}},
            {"name": token, "projected": {"sources": sources}},
        ],
    }
    stages = ("Initialized", "Ready", "ContainersReady", "PodScheduled")
    state = {
        "phase": "Running",
        "conditions": [
            {"type": s, "status": "True", "lastTransitionTime": _STARTED} for s in stages
        ],
        "containerStatuses": [status(c, {"running": {"startedAt": _STARTED}}) for c in containers],
        "initContainerStatuses": [status(first, {"terminated": {"exitCode": 0}})],
    }
    return {"spec": spec, "status": state}
