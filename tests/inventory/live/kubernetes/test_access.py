"""Each way in which a kubeconfig or a pod gets at a real API server."""

import json
import os
from pathlib import Path

import pytest

from inferward.inventory.live.kubernetes import exec_plugin, kubeconfig
from inferward.inventory.live.kubernetes.source import check
from inferward.inventory.workloads.discovery import Discovery
from inferward.settings import Settings
from tests.support.cluster import ADMIN_TOKEN, free_port, in_base64, write_kubeconfig
from tests.support.command import inferward, scan_one, scan_report
from tests.support.registries import encoded
from tests.support.running_pods import running_pod
from tests.support.tunnel import tunnelling

NAMED = "api.cluster.test"
TOKEN = {"token": ADMIN_TOKEN}


@pytest.fixture(autouse=True)
def pod(cluster, namespace, images):
    cluster.apply(running_pod(namespace, "chat", images["0.31.0"]))


def cluster_read(*arguments):
    return scan_one(*arguments or ["k8s://"])["origin"]["cluster"]


def refusal(*arguments):
    line = inferward("scan", *arguments or ["k8s://"]).error_line
    assert "hunter2" not in line
    return line


def certificate(cluster):
    issued = cluster.authority.issue_cert("a", common_name="a", organization_name="system:masters")
    return issued.cert_chain_pems[0].bytes(), issued.private_key_pem.bytes()


def plugin(script, **more):
    """A user whose plugin is named by a path that starts at the kubeconfig's folder."""
    path = Path.home() / ".kube/plugin"
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return {
        "exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "./plugin", **more}
    }


def printing(**status):
    return f"printf %s '{json.dumps({'kind': 'ExecCredential', 'status': status})}'"


@pytest.mark.parametrize(
    "way", ["certificate", "files", "token file", "oidc", "plugin's certificate"]
)
def test_each_kind_of_user_is_let_in_and_the_kubeconfig_is_left_alone(cluster, way):
    (public, private), folder = certificate(cluster), Path.home() / ".kube"
    for name, content in {
        "crt": public,
        "key": private,
        "token": f"{ADMIN_TOKEN}\n".encode(),
    }.items():
        (folder / name).write_bytes(content)
    user = {
        "certificate": {
            "client-certificate-data": in_base64(public),
            "client-key-data": in_base64(private),
        },
        "files": {"client-certificate": "crt", "client-key": "key"},
        "token file": {"tokenFile": "token"},
        "oidc": {"auth-provider": {"name": "oidc", "config": {"id-token": ADMIN_TOKEN}}},
        "plugin's certificate": plugin(
            printing(clientCertificateData=public.decode(), clientKeyData=private.decode())
        ),
    }[way]
    path = write_kubeconfig({"test": (cluster.entry(), user)})
    written = path.stat().st_mtime_ns
    assert cluster_read() == "test"
    assert path.stat().st_mtime_ns == written


def test_a_plugin_is_run_once_with_its_arguments_variables_and_cluster(cluster, tmp_path):
    record = f'echo "$1 $PROFILE $KUBERNETES_EXEC_INFO" >>{tmp_path}/calls'
    env = [{"name": "PROFILE", "value": "prod"}]
    user = plugin(f"{record}\n{printing(**TOKEN)}", args=["get"], env=env, provideClusterInfo=True)
    write_kubeconfig({"test": (cluster.entry(), user)})
    assert cluster_read() == "test"
    [call] = (tmp_path / "calls").read_text().splitlines()
    spec = json.loads(call.removeprefix("get prod "))["spec"]
    assert spec == {"interactive": False, "cluster": cluster.entry()}


@pytest.mark.parametrize(
    ("script", "more", "cause"),
    [
        ("echo hunter2; echo hunter2 >&2; exit 3", {}, "ended with status 3"),
        ("echo hunter2", {}, "gave no credentials"),
        ("exec sleep 5", {}, "gave no answer"),
        ("", {"command": "no-such-plugin"}, "'no-such-plugin' cannot be started"),
    ],
)
def test_a_broken_plugin_is_named_but_not_quoted(cluster, monkeypatch, capfd, script, more, cause):
    monkeypatch.setattr(exec_plugin, "TIMEOUT", 0.5)
    write_kubeconfig({"test": (cluster.entry(), plugin(script, **more))})
    assert cause in refusal()
    assert not capfd.readouterr().err


def test_of_several_files_the_first_wins_as_with_kubectl(cluster, monkeypatch):
    good, bad = (cluster.entry(), TOKEN), (cluster.entry(), {"token": "hunter2"})
    (empty := Path.home() / "empty").touch()
    first = write_kubeconfig({"first": good}, "first")
    second = write_kubeconfig({"second": good, "first": bad}, "second")
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(map(str, ("absent", empty, first, second))))
    assert (cluster_read(), cluster_read("k8s://second")) == ("first", "second")
    assert cluster_read("k8s://", "--kubeconfig", second) == "second"


@pytest.mark.parametrize(("target", "name"), [("k8s://", "in-cluster"), ("k8s://prod", "prod")])
def test_in_a_pod_its_service_account_is_used(cluster, monkeypatch, tmp_path, target, name):
    (Path.home() / ".kube/config").unlink()
    assert "this is no pod" in refusal(target)
    monkeypatch.setattr(kubeconfig, "SERVICE_ACCOUNT", tmp_path)
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(cluster.port))
    assert "automountServiceAccountToken" in refusal(target)
    (tmp_path / "token").write_text(cluster.token)
    cluster.authority.cert_pem.write_to_path(tmp_path / "ca.crt")
    assert cluster_read(target) == name


@pytest.mark.parametrize("named_in", ["proxy-url", "HTTPS_PROXY"])
def test_a_proxy_is_used_only_once_the_offline_rule_allows_the_server(
    cluster, monkeypatch, tmp_path, named_in
):
    with tunnelling({f"{NAMED}:443": cluster.port}) as proxy:
        address = f"http://me:secret@{proxy.place}"
        entry = cluster.entry(server=f"https://{NAMED}", **{named_in: address})
        monkeypatch.setenv(named_in, address)
        user = plugin(f"touch {tmp_path}/ran\n{printing(**TOKEN)}")
        write_kubeconfig({"test": (entry, user)})
        assert "INFERWARD_OFFLINE" in refusal()
        assert not (proxy.asked or (tmp_path / "ran").exists())
        monkeypatch.setenv("INFERWARD_ALLOWED_HOSTS", NAMED)
        assert cluster_read() == "test"
    assert set(proxy.asked) == {(f"{NAMED}:443", f"Basic {encoded('me', 'secret')}")}


def test_an_unchecked_certificate_is_warned_of(cluster):
    write_kubeconfig({"test": ({"server": cluster.url, "insecure-skip-tls-verify": True}, TOKEN)})
    report = scan_report("k8s://")
    assert len(report["deployments"]) == 1
    assert "insecure-skip-tls-verify" in str(report["warnings"])


@pytest.mark.parametrize(
    ("entry", "user", "cause"),
    [
        ({}, {"token": "hunter2"}, "refused the credentials"),
        ({}, {"token": "hunter2\nHost: x"}, "characters that HTTP forbids"),
        ({}, {"tokenFile": "absent"}, "cannot read the token"),
        ({}, {"client-certificate-data": in_base64(b"hunter2")}, "not in PEM form"),
        ({}, {"auth-provider": {"name": "gcp"}}, "exec plugin"),
        ({"certificate-authority-data": ""}, TOKEN, "is not trusted"),
        ({"certificate-authority-data": "", "certificate-authority": "gone"}, TOKEN, "gone"),
        ({"certificate-authority-data": "?a"}, TOKEN, "malformed"),
        ({"certificate-authority-data": "", "insecure-skip-tls-verify": "false"}, TOKEN, "trusted"),
        ({"tls-server-name": "other.test"}, TOKEN, "is not trusted"),
        ({"server": None}, TOKEN, "has no server"),
        ({"server": "https://["}, TOKEN, "server is not a valid URL"),
        ({"proxy-url": "http://me:hunter2@["}, TOKEN, "proxy is not a valid URL"),
        ({"server": "https://127.0.0.1:{closed}"}, TOKEN, "cannot reach"),
    ],
)
def test_a_broken_context_gets_one_line_from_a_scan_and_from_the_doctor(
    cluster, entry, user, cause
):
    entry = json.loads(json.dumps(entry).replace("{closed}", str(free_port())))
    write_kubeconfig({"test": (cluster.entry(**entry), user)})
    assert cause in refusal()
    *_, last = check("k8s://", Discovery(Settings.from_environment()))
    assert (last.health, cause in last.detail) == ("failed", True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("users: [hunter2", "not valid YAML"),
        ("- hunter2", "is no kubeconfig"),
        ("contexts: [{name: a}, {name: b}]", "no context is current"),
        ("{current-context: c, contexts: [5, {name: a}]}", "there is no context 'c'"),
    ],
)
def test_a_broken_kubeconfig_is_named_but_not_quoted(content, cause):
    (Path.home() / ".kube/config").write_text(content)
    assert cause in refusal()
