from dataclasses import astuple, replace

import pytest

from inferward.domain.missing import Missing
from inferward.domain.surroundings import Peer, Privileges, ServicePort, TrafficRule
from tests.support.manifests import deployment, live, pod_template, read_one, resource, running_pod

LLM = {"namespace": "llm"}
APP = deployment(meta=LLM, ports=[{"name": "http", "containerPort": 8000}])
SERVICE = resource(
    "Service",
    meta=LLM,
    spec={"selector": {"app": "chat"}, "ports": [{"port": 80, "targetPort": "http"}]},
)
BACKEND = {"service": {"name": "chat", "port": {"number": 80}}}
DEFAULTS = Privileges(
    privileged=False,
    may_escalate=True,
    read_only_root=False,
    service_account="default",
    service_account_token=True,
)


@pytest.mark.parametrize(
    ("pod", "own", "expected"),
    [
        ({}, {}, {}),
        (
            {"securityContext": {"runAsUser": 1, "runAsNonRoot": True}},
            {"runAsUser": 2},
            {"user": "2", "must_be_non_root": True},
        ),
        ({}, {"privileged": True, "allowPrivilegeEscalation": False}, {"privileged": True}),
        (
            {},
            {"capabilities": {"drop": ["all"], "add": ["CAP_IPC_LOCK"]}},
            {"capabilities_dropped": ("ALL",), "capabilities_added": ("IPC_LOCK",)},
        ),
        (
            {"hostIPC": True, "runtimeClassName": "kata", "automountServiceAccountToken": False},
            {},
            {"host_namespaces": ("ipc",), "runtime_class": "kata", "service_account_token": False},
        ),
    ],
)
def test_privileges_have_the_defaults_filled_in(pod, own, expected):
    workload = read_one(deployment(pod, securityContext=own))
    assert workload.surroundings.privileges == replace(DEFAULTS, **expected)


@pytest.mark.parametrize(
    ("pod", "port", "expected"),
    [
        ({}, {}, (None, None)),
        ({}, {"hostPort": 80, "hostIP": "127.0.0.1"}, ("80", "127.0.0.1")),
        ({"hostNetwork": True}, {}, ("8000", "0.0.0.0")),
    ],
)
def test_a_port_is_published_by_a_host_port_or_the_hosts_network(pod, port, expected):
    [found] = read_one(deployment(pod, ports=[{"containerPort": 8000, **port}])).surroundings.ports
    assert (found.published, found.address) == expected


def test_probes_and_accelerators_are_listed():
    app = deployment(
        ports=[{"name": "http", "containerPort": 8000}],
        livenessProbe={"httpGet": {"path": "/health", "port": "http"}},
        startupProbe={"exec": {"command": ["probe", "--generate"]}},
        resources={"limits": {"nvidia.com/gpu": 2, "cpu": 4}},
    )
    around = read_one(app).surroundings
    assert around.gpus == {"nvidia.com/gpu": "2"}
    assert [astuple(each)[:4] for each in around.health_checks] == [
        ("liveness", "http", "/health", "8000"),
        ("startup", "command", "probe --generate", None),
    ]


def test_only_services_that_select_the_pod_are_listed():
    elsewhere = resource("Service", "a", meta={"namespace": "web"}, spec=SERVICE["spec"])
    narrower = resource("Service", "b", meta=LLM, spec={"selector": {"app": "chat", "a": "b"}})
    [service] = read_one(APP, SERVICE, elsewhere, narrower).surroundings.services
    assert (service.type, service.ports) == ("ClusterIP", (ServicePort("80", "8000"),))


def test_a_service_may_select_by_a_label_that_the_controller_adds():
    selector = {"statefulset.kubernetes.io/pod-name": "chat-0"}
    app = resource("StatefulSet", spec={"template": pod_template()})
    assert read_one(app, resource("Service", spec={"selector": selector})).surroundings.services


@pytest.mark.parametrize(
    ("kind", "meta", "spec", "expected"),
    [
        ("Ingress", LLM, {"defaultBackend": BACKEND}, ((), [("/", "prefix")], False)),
        (
            "Ingress",
            {**LLM, "annotations": {"nginx.ingress.kubernetes.io/rewrite-target": "/$1"}},
            {"rules": [{"host": "h", "http": {"paths": [{"path": "/(.*)", "backend": BACKEND}]}}]},
            (("h",), [("/(.*)", "regex")], True),
        ),
        (
            "HTTPRoute",
            {"namespace": "gateway"},
            {
                "rules": [
                    {
                        "matches": [{"path": {"type": "Exact", "value": "/v1/models"}}, {}],
                        "backendRefs": [{"name": "chat", "namespace": "llm"}],
                    }
                ]
            },
            ((), [("/v1/models", "exact"), ("/", "prefix")], False),
        ),
        ("HTTPRoute", {"namespace": "web"}, {"rules": [{"backendRefs": [{"name": "chat"}]}]}, None),
        ("Route", LLM, {"to": {"name": "chat"}, "path": "/v1"}, ((), [("/v1", "prefix")], False)),
        (
            "VirtualService",
            {"namespace": "gateway"},
            {
                "hosts": ["h"],
                "gateways": ["public"],
                "http": [
                    {"rewrite": {"uri": "/"}, "route": [{"destination": {"host": "chat.llm"}}]}
                ],
            },
            (("h",), [("/", "prefix")], True),
        ),
        (
            "IngressRoute",
            LLM,
            {"routes": [{"match": "Host(`h`)", "services": [{"name": "chat"}]}]},
            (("h",), [("/", "controller")], False),
        ),
    ],
)
def test_a_route_reaches_the_pod_through_its_service(kind, meta, spec, expected):
    routes = read_one(APP, SERVICE, resource(kind, meta=meta, spec=spec)).surroundings.routes
    found = [(each.hosts, list(map(astuple, each.paths)), each.rewrites) for each in routes]
    assert found == ([expected] if expected else [])


def test_a_route_to_an_inference_pool_is_followed_or_said_to_be_unseen():
    rules = [{"backendRefs": [{"kind": "InferencePool", "name": "pool"}]}]
    route = resource("HTTPRoute", meta=LLM, spec={"rules": rules})
    pool = resource(
        "InferencePool", "pool", meta=LLM, spec={"selector": {"matchLabels": {"a": "b"}}}
    )
    pod = running_pod("a", labels={"a": "b"})
    assert live(pod, route, pool)[0].surroundings.routes
    assert live(pod, route)[0].surroundings.unseen


@pytest.mark.parametrize(("visibility", "count"), [("", 1), ("cluster-local", 0)])
def test_knative_makes_a_route_unless_told_not_to(visibility, count):
    meta = {"labels": {"networking.knative.dev/visibility": visibility}}
    app = resource("Service", api="serving.knative.dev/v1", meta=meta, spec=APP["spec"])
    assert len(read_one(app).surroundings.routes) == count


def policy(name="rules", **spec):
    return resource("NetworkPolicy", name, "networking.k8s.io/v1", LLM, spec=spec)


PEERS = [
    {"ipBlock": {"cidr": "10.0.0.0/8", "except": ["10.1.0.0/16"]}},
    {"namespaceSelector": {}, "podSelector": {"matchLabels": {"app": "proxy"}}},
]
ADMITTED = (Peer("10.0.0.0/8", ("10.1.0.0/16",)), Peer(namespaces="", pods="app=proxy"))


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ({"podSelector": {}}, [((), None)]),
        ({"egress": [{}]}, [((), (TrafficRule(),))]),
        ({"policyTypes": ["Egress"], "ingress": [{}]}, [(None, ())]),
        (
            {"ingress": [{"from": PEERS, "ports": [{"port": 1, "endPort": 9, "protocol": "UDP"}]}]},
            [((TrafficRule(ADMITTED, ("udp/1-9",)),), None)],
        ),
        ({"podSelector": {"matchExpressions": [{"key": "app", "operator": "DoesNotExist"}]}}, []),
        ({"podSelector": {"app": "other"}}, []),
    ],
)
def test_a_network_policy_governs_the_pods_and_directions_that_it_names(spec, expected):
    policies = read_one(APP, policy(**spec)).surroundings.network_policies
    assert [(each.ingress, each.egress) for each in policies] == expected


def test_a_policy_that_misses_one_pod_does_not_govern_the_workload():
    pods = [running_pod(name, ("StatefulSet", "chat"), {"own": name}) for name in "ab"]
    [workload] = live(*pods, policy(podSelector={"matchLabels": {"own": "a"}}))
    assert [each.ingress for each in workload.surroundings.network_policies] == [None]


def test_lists_are_complete_only_for_a_cluster_that_gave_every_kind():
    why = Missing("Ingresses", "grant list")
    assert live(running_pod("a"))[0].surroundings.unseen == ()
    assert live(running_pod("a"), unseen={"Ingress": why})[0].surroundings.unseen == (why,)
    assert read_one(APP).surroundings.unseen
