"""API servers and a registry for all of these tests. Each test has a namespace of its own."""

import hashlib
from types import SimpleNamespace

import pytest

from inferward import net
from tests.support.cluster import real_cluster, real_etcd, shipped, write_kubeconfig
from tests.support.images import vllm_image
from tests.support.registries import real_registry
from tests.support.running_pods import node, pushed


@pytest.fixture(scope="package")
def etcd(tmp_path_factory):
    with real_etcd(tmp_path_factory.mktemp("etcd")) as address:
        yield address


@pytest.fixture(scope="package")
def cluster(tmp_path_factory, etcd):
    with real_cluster(tmp_path_factory.mktemp("cluster"), etcd) as started:
        started.apply(*shipped("rbac.yaml"), node("amd64"), node("arm64"))
        started.token = started.token_of("inferward")
        started.wait_until_allowed("system:serviceaccount:inferward:inferward", "/api/v1/pods")
        yield started


@pytest.fixture(scope="package")
def second_cluster(tmp_path_factory, etcd):
    with real_cluster(tmp_path_factory.mktemp("second"), etcd) as started:
        started.apply(node("amd64"))
        yield started


@pytest.fixture(scope="package")
def registry(tmp_path_factory):
    folder = tmp_path_factory.mktemp("registry")
    with real_registry(folder / "open", folder / "storage") as place:
        yield SimpleNamespace(place=place, folder=folder, log=folder / "open/log")


@pytest.fixture(scope="package")
def images(registry):
    """By vLLM's version."""
    return {
        version: pushed(
            vllm_image(registry.folder / version, version), f"{registry.place}/vllm:v{version}"
        )
        for version in ("0.31.0", "0.32.0")
    }


@pytest.fixture
def namespace(cluster, request):
    """A new one, with the context `test` for the account that `deploy/rbac.yaml` makes."""
    name = "n" + hashlib.sha256(request.node.nodeid.encode()).hexdigest()[:10]
    cluster.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
    write_kubeconfig({"test": (cluster.entry(), {"token": cluster.token})})
    yield name
    cluster.admin.delete(f"/api/v1/namespaces/{name}/pods", params={"gracePeriodSeconds": 0})


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(net, "FIRST_PAUSE", 0.001)
