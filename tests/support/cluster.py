"""A real kube-apiserver on etcd, with RBAC and an audit log. No kubelet or controller runs."""

import base64
import json
import socket
import ssl
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import trustme
import yaml

from tests.support.processes import running, wait_for
from tests.support.programs import conda_environment

ADMIN_TOKEN = "the-admins-token"
DEPLOY = Path(__file__).parents[2] / "deploy"
_AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "rules": [{"level": "None", "users": ["admin", "system:apiserver"]}, {"level": "Metadata"}],
}


def kubernetes_program(name):
    return conda_environment("kubernetes") / "bin" / name


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def in_base64(content):
    return base64.b64encode(content).decode()


@contextmanager
def real_etcd(folder):
    """Gives its address. A folder that was used before keeps its data."""
    folder.mkdir(exist_ok=True)
    address = f"http://127.0.0.1:{free_port()}"
    command = [
        kubernetes_program("etcd"),
        f"--data-dir={folder}/data",
        f"--listen-client-urls={address}",
        f"--advertise-client-urls={address}",
        "--listen-peer-urls=http://127.0.0.1:0",
        "--initial-advertise-peer-urls=http://127.0.0.1:0",
        "--initial-cluster=default=http://127.0.0.1:0",
        "--unsafe-no-fsync",
    ]
    log = folder / "log"
    with log.open("w") as file, running(command, stdout=file, stderr=subprocess.STDOUT) as process:
        wait_for(lambda: "ready to serve client requests" in log.read_text(), process)
        yield address


@contextmanager
def real_cluster(folder, etcd):
    """Clusters in folders of different names share nothing, even on one etcd."""
    folder.mkdir(exist_ok=True)
    authority, port = trustme.CA(), free_port()
    authority.cert_pem.write_to_path(folder / "ca.crt")
    own = authority.issue_cert("127.0.0.1", "api.cluster.test")
    own.private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    (folder / "tokens").write_text(f"{ADMIN_TOKEN},admin,1,system:masters\n")
    (folder / "audit.json").write_text(json.dumps(_AUDIT_POLICY))
    options = {
        "etcd-servers": etcd,
        "etcd-prefix": f"/{folder.name}",
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "secure-port": port,
        "tls-cert-file": folder / "server.pem",
        "tls-private-key-file": folder / "server.pem",
        "client-ca-file": folder / "ca.crt",
        "token-auth-file": folder / "tokens",
        "authorization-mode": "RBAC",
        "service-account-issuer": "test",
        "service-account-key-file": folder / "server.pem",
        "service-account-signing-key-file": folder / "server.pem",
        "service-cluster-ip-range": "10.96.0.0/16",
        "endpoint-reconciler-type": "none",
        "disable-admission-plugins": "ServiceAccount",
        "audit-policy-file": folder / "audit.json",
        "audit-log-path": folder / "audit.log",
    }
    command = [kubernetes_program("kube-apiserver"), *(f"--{k}={v}" for k, v in options.items())]
    cluster = Cluster(folder, port, authority)
    with (
        (folder / "log").open("w") as log,
        running(command, stdout=log, stderr=subprocess.STDOUT) as cluster.process,
        cluster.admin,
    ):
        cluster.wait_until(lambda: cluster.admin.get("/readyz").is_success)
        yield cluster


class Cluster:
    def __init__(self, folder, port, authority):
        self.folder, self.port, self.authority = folder, port, authority
        self.url = f"https://127.0.0.1:{port}"
        self.admin = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {ADMIN_TOKEN}"},
            verify=ssl.create_default_context(cafile=folder / "ca.crt"),
            trust_env=False,
            timeout=60,
        )

    def wait_until(self, condition):
        def attempt():
            with suppress(httpx.TransportError):
                return condition()

        wait_for(attempt, self.process)

    def wait_until_allowed(self, user, path):
        """RBAC learns of a binding a moment after it is stored."""
        headers = {"Impersonate-User": user}
        self.wait_until(lambda: self.admin.get(path, headers=headers).status_code != 403)

    def apply(self, *objects):
        """Makes or changes each, and writes its status as a kubelet would. Gives the last."""
        for each in objects:
            stored = self._patch(_path(each), each)
            if "status" in each:
                stored = self._patch(f"{_path(each)}/status", each)
        return stored

    def _patch(self, path, content):
        reply = self.admin.patch(
            path,
            params={"fieldManager": "test", "force": "true"},
            headers={"Content-Type": "application/apply-patch+yaml"},
            content=json.dumps(content),
        )
        assert reply.is_success, reply.text
        return reply.json()

    def token_of(self, account, namespace="inferward"):
        path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token"
        return self.admin.post(path, json={"spec": {}}).json()["status"]["token"]

    def entry(self, **more):
        """A kubeconfig's `cluster`."""
        authority = in_base64(self.authority.cert_pem.bytes())
        return {"server": self.url, "certificate-authority-data": authority, **more}

    def audited(self):
        """Every request so far, but the admin's."""
        lines = (self.folder / "audit.log").read_text().split("\n")[:-1]
        return [event for event in map(json.loads, lines) if event["stage"] == "RequestReceived"]


def _path(described):
    version, metadata = described["apiVersion"], described["metadata"]
    kind = described["kind"].lower()
    plural = kind + "es" if kind.endswith("s") else kind.replace("policy", "policie") + "s"
    within = f"/namespaces/{metadata['namespace']}" if "namespace" in metadata else ""
    return f"/{'apis' if '/' in version else 'api'}/{version}{within}/{plural}/{metadata['name']}"


def shipped(name):
    return list(yaml.safe_load_all((DEPLOY / name).read_text()))


def write_kubeconfig(contexts, path=".kube/config", current=None):
    """`contexts` gives each name a cluster's entry and a user's. The first is current."""
    document = {
        "current-context": next(iter(contexts)) if current is None else current,
        "contexts": [{"name": n, "context": {"cluster": n, "user": n}} for n in contexts],
        "clusters": [{"name": n, "cluster": cluster} for n, (cluster, _) in contexts.items()],
        "users": [{"name": n, "user": user} for n, (_, user) in contexts.items()],
    }
    path = Path.home() / path
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump(document))
    return path
