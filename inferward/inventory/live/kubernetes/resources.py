"""The kinds of object that a scan asks for. `deploy/rbac.yaml` grants exactly these."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Resource:
    kind: str
    plural: str
    #: Empty for the core group.
    group: str = ""
    #: None where a cluster may lack it, so that the server is asked which version it has.
    version: str | None = "v1"
    verb: str = "list"
    namespaced: bool = True
    metadata_only: bool = False
    #: Whether one in another namespace can lead to a Service of this one.
    reaches_across: bool = False

    @property
    def name(self) -> str:
        """As kubectl and RBAC's messages spell it."""
        return f"{self.plural}.{self.group}" if self.group else self.plural


PODS = Resource("Pod", "pods")
NODES = Resource("Node", "nodes", namespaced=False)
NAMESPACES = Resource("Namespace", "namespaces", verb="get", namespaced=False)
CONFIG_MAPS = Resource("ConfigMap", "configmaps", verb="get")
SECRETS = Resource("Secret", "secrets", verb="get")

#: Each stands before those that may own it.
OWNERS = tuple(
    Resource(kind, f"{kind.lower()}s", group, metadata_only=True)
    for kind, group in (
        ("ReplicaSet", "apps"),
        ("ReplicationController", ""),
        ("Deployment", "apps"),
        ("StatefulSet", "apps"),
        ("DaemonSet", "apps"),
        ("Job", "batch"),
        ("CronJob", "batch"),
    )
)

SURROUNDINGS = (
    Resource("Service", "services"),
    Resource("Ingress", "ingresses", "networking.k8s.io"),
    Resource("NetworkPolicy", "networkpolicies", "networking.k8s.io"),
    *(
        Resource(kind, f"{kind.lower()}s", "gateway.networking.k8s.io", None, reaches_across=True)
        for kind in ("HTTPRoute", "GRPCRoute", "TCPRoute", "TLSRoute")
    ),
    Resource("Route", "routes", "route.openshift.io", None),
    Resource("VirtualService", "virtualservices", "networking.istio.io", None, reaches_across=True),
    Resource("IngressRoute", "ingressroutes", "traefik.io", None, reaches_across=True),
    Resource("InferencePool", "inferencepools", "inference.networking.k8s.io", None),
    Resource("InferencePool", "inferencepools", "inference.networking.x-k8s.io", None),
    Resource("RayService", "rayservices", "ray.io", None),
)
