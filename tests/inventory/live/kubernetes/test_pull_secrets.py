"""Pull secrets are read only when asked for, and go only where a kubelet would send them."""

import json

import pytest

from inferward.inventory.live.kubernetes.pull_secrets import credentials_for, entries_of
from tests.support.cluster import in_base64, shipped
from tests.support.command import inferward, versions
from tests.support.registries import PASSWORD, USER, encoded, password_settings, real_registry
from tests.support.running_pods import described, running_pod


def pull_secret(namespace, name, passwords):
    auths = {key: {"auth": encoded(USER, password)} for key, password in passwords.items()}
    data = {".dockerconfigjson": in_base64(json.dumps({"auths": auths}).encode())}
    kind = "kubernetes.io/dockerconfigjson"
    return described("v1", "Secret", namespace, name, type=kind, data=data)


@pytest.fixture
def private(cluster, namespace, registry, images, tmp_path):
    """A pod that takes a variable from a Secret, and its image from a registry with a password."""
    auth = password_settings(tmp_path, {USER: PASSWORD})
    with real_registry(tmp_path / "private", registry.folder / "storage", auth) as place:
        image = images["0.31.0"]._replace(reference=f"{place}/vllm:v0.31.0")
        key = {"name": "HF_TOKEN", "valueFrom": {"secretKeyRef": {"name": "hub", "key": "token"}}}
        role, binding = shipped("rbac-pull-secrets.yaml")
        role["metadata"]["namespace"] = binding["metadata"]["namespace"] = namespace
        role["rules"][0]["resourceNames"] += ["stale", "gone"]
        named = [{"name": name} for name in ("gone", "regcred", "stale", "unlisted")]
        cluster.apply(
            role,
            binding,
            described("v1", "Secret", namespace, "hub", stringData={"token": "hunter2"}),
            pull_secret(namespace, "regcred", {place: PASSWORD}),
            pull_secret(namespace, "stale", {f"{place}/vllm": "hunter2"}),
            running_pod(namespace, "chat", image, container={"env": [key]}, imagePullSecrets=named),
        )
        account = "system:serviceaccount:inferward:inferward"
        cluster.wait_until_allowed(account, f"/api/v1/namespaces/{namespace}/secrets/regcred")
        yield


def audited(cluster, *arguments):
    """The command's result, the verbs that it used, and the Secrets that it asked for."""
    before = len(cluster.audited())
    result, events = inferward(*arguments), cluster.audited()[before:]
    secrets = [e["objectRef"].get("name") for e in events if "secrets" in e["requestURI"]]
    return result, {event["verb"] for event in events}, sorted(secrets)


def test_no_secret_is_asked_for_by_default(cluster, private):
    result, verbs, secrets = audited(cluster, "scan", "k8s://", "--format=json")
    assert (verbs, secrets) == ({"get", "list"}, [])
    assert versions(json.loads(result.out)["deployments"][0], "vllm") == [None]


def test_pull_secrets_alone_are_read_when_asked_for(cluster, namespace, private):
    result, _, secrets = audited(cluster, "scan", "k8s://", "--format=json", "--pull-secrets")
    report = json.loads(result.out)
    assert secrets == ["gone", "regcred", "stale", "unlisted"]
    assert versions(report["deployments"][0], "vllm") == ["0.31.0"]
    assert f"absent or not valid: {namespace}/gone" in str(report["warnings"])
    assert "let the scan's account get secrets" in str(report["warnings"])
    assert "hunter2" not in result.out + result.err


def test_the_doctor_asks_for_the_same_secrets_as_a_scan(cluster, private):
    assert audited(cluster, "doctor", "k8s://")[1:] == ({"get", "list"}, [])
    result, _, secrets = audited(cluster, "doctor", "k8s://", "--pull-secrets")
    assert set(secrets) == {"gone", "regcred", "stale", "unlisted"}
    assert "absent or not valid" in " ".join(result.out.split())


@pytest.mark.parametrize(
    ("image", "keys", "chosen"),
    [
        ("r.example/team/a", ["r.example", "r.example/team", "r.example/other"], [1, 0]),
        ("r.example/a", ["https://r.example/v2/", "http://r.example/v1/a"], [1, 0]),
        ("eu.r.example/a", ["*.r.example", "*.example", "*.*.example", "r.example"], [0, 2]),
        ("r.example:5000/a", ["r.example", "r.example:5000", "r.example:500"], [1]),
        ("r.example.evil/a", ["r.example", "r.example*"], []),
        ("vllm/vllm-openai", ["https://index.docker.io/v1/", "r.example"], [0]),
        ("ubuntu", ["https://index.docker.io/v1/", "docker.io/library"], [1]),
        ("r.example/a", ["https://index.docker.io/v1/"], []),
        ("[::1]:5000/a", ["[::1]:5000"], [0]),
    ],
)
def test_entries_are_matched_as_a_kubelet_does(image, keys, chosen):
    entries = entries_of(pull_secret("team", "regcred", {key: key for key in keys}))
    assert [keys.index(each.password) for each in credentials_for(image, entries)] == chosen


@pytest.mark.parametrize(
    ("kind", "key", "content", "count"),
    [
        ("dockercfg", ".dockercfg", '{"r.example": {"username": "u", "password": "p"}}', 1),
        ("dockerconfigjson", ".dockerconfigjson", '{"auths": {"r.example": {}}}', 0),
        ("dockerconfigjson", ".dockerconfigjson", '{"auths": {"r.example": 5}}', None),
        ("dockerconfigjson", ".dockerconfigjson", "{", None),
        ("tls", ".dockerconfigjson", '{"auths": {}}', None),
    ],
)
def test_each_form_of_secret_is_read_or_refused(kind, key, content, count):
    secret = {"type": f"kubernetes.io/{kind}", "data": {key: in_base64(content.encode())}}
    entries = entries_of(secret)
    assert (entries if entries is None else len(entries)) == count
