"""The shipped role is enough, and holds nothing that a scan can do without."""

import pytest

from inferward.inventory.live.kubernetes.source import check, discover
from inferward.inventory.workloads.discovery import Discovery
from inferward.settings import Settings
from tests.support.cluster import ADMIN_TOKEN, shipped, write_kubeconfig
from tests.support.command import inferward, scan_report
from tests.support.running_pods import controller, described, running_pod

RBAC = "rbac.authorization.k8s.io"
[ROLE] = [each for each in shipped("rbac.yaml") if each["kind"] == "ClusterRole"]
GRANTS = [
    (group, plural, verb)
    for rule in ROLE["rules"]
    for group in rule["apiGroups"]
    for plural in rule["resources"]
    for verb in rule["verbs"]
]
#: The optional APIs, some in an older version than their group's others.
ADDED = {
    "gateway.networking.k8s.io": "HTTPRoute/v1 GRPCRoute/v1 TCPRoute/v1alpha2 TLSRoute/v1alpha2",
    "inference.networking.k8s.io": "InferencePool/v1",
    "inference.networking.x-k8s.io": "InferencePool/v1alpha2",
    "route.openshift.io": "Route/v1",
    "networking.istio.io": "VirtualService/v1beta1",
    "traefik.io": "IngressRoute/v1alpha1",
    "ray.io": "RayService/v1",
}


def custom_resource(group, kind, version):
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": group,
        "scope": "Namespaced",
        "names": {"kind": kind, "plural": plural},
        "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
    }
    found = described(
        "apiextensions.k8s.io/v1", "CustomResourceDefinition", None, f"{plural}.{group}", spec=spec
    )
    found["metadata"]["annotations"] = {"api-approved.kubernetes.io": "unapproved"}
    return found


def bound(user, role, namespace=None):
    return described(
        *(f"{RBAC}/v1", "RoleBinding" if namespace else "ClusterRoleBinding", namespace, user),
        roleRef={"apiGroup": RBAC, "kind": "ClusterRole", "name": role},
        subjects=[{"apiGroup": RBAC, "kind": "User", "name": user}],
    )


def user_without(grant):
    return "without-" + "-".join(grant)


@pytest.fixture(scope="module")
def full(second_cluster, images):
    """With every API and every kind of owner, and a user for each grant that lacks only it."""
    cluster, image = second_cluster, images["0.31.0"]
    for group, kinds in ADDED.items():
        cluster.apply(*(custom_resource(group, *each.split("/")) for each in kinds.split()))
    cluster.apply(*shipped("rbac.yaml"), *(described("v1", "Namespace", None, n) for n in "ab"))
    for kinds in (
        *("Deployment ReplicaSet", "CronJob Job"),
        *("StatefulSet", "DaemonSet", "ReplicationController"),
    ):
        owner = None
        for kind in kinds.split():
            cluster.apply(owner := controller(kind, "a", kind.lower(), owner))
        uses = {"envFrom": [{"configMapRef": {"name": "runtime"}}]}
        labels = {"app": "chat"}
        cluster.apply(
            running_pod("a", kind.lower(), image, labels=labels, owner=owner, container=uses)
        )
    service = {"selector": {"app": "chat"}, "ports": [{"port": 8000}]}
    cluster.apply(
        described("v1", "ConfigMap", "a", "runtime", data={"A": "1"}),
        described("v1", "Service", "a", "chat", spec=service),
    )
    for grant in GRANTS:
        kept = (each for each in GRANTS if each != grant)
        rules = [{"apiGroups": [g], "resources": [r], "verbs": [v]} for g, r, v in kept]
        name = user_without(grant)
        cluster.apply(described(f"{RBAC}/v1", "ClusterRole", None, name, rules=rules))
        cluster.apply(bound(name, name))
    cluster.apply(bound("tenant", "inferward", "a"))
    cluster.wait_until_allowed(name, "/api/v1/pods")
    cluster.wait_until_allowed("tenant", "/api/v1/namespaces/a/pods")
    cluster.wait_until(lambda: cluster.admin.get("/apis/ray.io/v1").is_success)
    rules = {"rules": [{"backendRefs": [{"name": "chat", "namespace": "a", "port": 8000}]}]}
    cluster.apply(
        described("gateway.networking.k8s.io/v1alpha2", "TCPRoute", "b", "door", spec=rules)
    )
    return cluster


def act_as(cluster, user):
    write_kubeconfig({"test": (cluster.entry(), {"token": ADMIN_TOKEN, "as": user})})


def faults(**options):
    found = check("k8s://", Discovery(Settings.from_environment(), **options))
    return [(each.health, each.detail) for each in found if each.health != "ok"]


def test_the_shipped_role_sees_all_that_an_admin_sees(full):
    write_kubeconfig({"test": (full.entry(), {"token": ADMIN_TOKEN})})
    whole = scan_report("k8s://")
    write_kubeconfig({"test": (full.entry(), {"token": full.token_of("inferward")})})
    assert scan_report("k8s://") == whole
    assert not any(each["surroundings"]["unseen"] for each in whole["deployments"])
    assert not faults()


@pytest.mark.parametrize("grant", [each for each in GRANTS if each[1] != "pods"], ids=user_without)
def test_without_any_one_grant_a_gap_is_reported(full, grant):
    act_as(full, user_without(grant))
    group, plural, verb = grant
    remedy = f"let the scan's account {verb} {plural}.{group}".rstrip(".")
    found = discover("k8s://", Discovery(Settings.from_environment(), namespaces=("a",)))
    assert len(found.workloads) == 5
    assert [each.rpartition("; ")[2] for each in found.warnings] == [remedy]
    assert [(health, said.rpartition("; ")[2]) for health, said in faults()] == [
        ("warning", remedy)
    ]


def test_a_forbidden_kind_is_unseen_and_not_taken_for_absent(full):
    act_as(full, user_without(("", "services", "list")))
    found = scan_report("k8s://", "-n", "a")["deployments"][0]
    assert "services" in str(found["surroundings"]["unseen"])


def test_a_route_in_another_namespace_is_seen_despite_the_filter(full):
    act_as(full, "system:serviceaccount:inferward:inferward")
    found = scan_report("k8s://", "-n", "a")["deployments"][0]
    assert [each["name"] for each in found["surroundings"]["routes"]] == ["door"]


def test_who_may_list_only_one_namespace_is_told_to_name_it(full):
    act_as(full, "tenant")
    assert "--namespace" in inferward("scan", "k8s://").error_line
    assert [health for health, _ in faults()] == ["failed"]
    assert "list pods" in inferward("scan", "k8s://", "-n", "b").error_line


def test_a_binding_in_one_namespace_reads_it_and_says_what_it_misses(full):
    act_as(full, "tenant")
    report = scan_report("k8s://", "-n", "a", "-n", "b")
    assert len(report["deployments"]) == 5
    assert ["pods in b" in each["reason"] for each in report["skipped"]] == [True]
    assert "httproutes.gateway.networking.k8s.io in b, other namespaces" in str(report["warnings"])
    assert "platform is not known" in str(report)
