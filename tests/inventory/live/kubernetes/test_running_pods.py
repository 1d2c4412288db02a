"""What a scan makes of a real API server's pods, with their images in a real registry."""

import re
from collections import Counter

import pytest

from inferward.inventory.live.kubernetes import api
from tests.support.cluster import ADMIN_TOKEN, write_kubeconfig
from tests.support.command import inferward, scan_one, scan_report, verdict, versions
from tests.support.images import python, vllm, vllm_image, write_index, write_manifest
from tests.support.running_pods import EXPOSED, controller, described, pushed, running_pod
from tests.support.saved_images import for_platform, nested_index, tagged

ADVISORY = "GHSA-6757-hggm-hp2w"


@pytest.fixture
def run(cluster, namespace, images):
    def start(name, image=images["0.31.0"], *arguments, **options):
        cluster.apply(running_pod(namespace, name, image, *arguments, **options))

    return start


def by_instances(*arguments):
    found = scan_report("k8s://", *arguments)["deployments"]
    return {" ".join(each["origin"]["instances"]): each for each in found}


def test_a_finding_stays_when_the_tag_moves_to_a_patched_image(run, registry, tmp_path):
    tag = f"{registry.place}/moving:stable"
    run("chat", old := pushed(vllm_image(tmp_path / "old", "0.31.0"), tag))
    pushed(vllm_image(tmp_path / "patched", "0.32.0"), tag)
    assert verdict(scan_one(f"registry://{tag}", "--", *EXPOSED), ADVISORY) is None
    found = scan_one("k8s://test")
    assert (found["image"]["reference"], found["image"]["digest"]) == old
    assert (versions(found, "vllm"), verdict(found, ADVISORY)) == (["0.31.0"], "exposed")


def test_a_rollout_shows_both_revisions_under_one_id(cluster, namespace, images, run):
    deployment = controller("Deployment", namespace, "chat", labels={"team": "search"})
    old, new = (controller("ReplicaSet", namespace, name, deployment) for name in ("old", "new"))
    cluster.apply(deployment, old, new)
    run("a", owner=old)
    run("b", owner=old)
    run("c", images["0.32.0"], owner=new)
    found = by_instances()
    assert {each["id"] for each in found.values()} == {
        f"k8s/test/{namespace}/Deployment/chat/server"
    }
    assert {pods: verdict(each, ADVISORY) for pods, each in found.items()} == {
        "a b": "exposed",
        "c": None,
    }
    assert found["a b"]["revision"] != found["c"]["revision"]


def test_the_node_chooses_among_an_images_platforms(run, registry, tmp_path):
    builds = (
        for_platform(
            write_manifest(
                tmp_path, python(), vllm(version), architecture=name, Entrypoint=["vllm", "serve"]
            ),
            name,
        )
        for name, version in (("amd64", "0.32.0"), ("arm64", "0.31.0"))
    )
    write_index(tmp_path, tagged(nested_index(tmp_path, *builds), "latest"))
    image = pushed(tmp_path, f"{registry.place}/multi:latest")
    for name in ("amd64", "arm64"):
        run(name, image, nodeName=name)
    found = {pod: versions(each, "vllm") for pod, each in by_instances().items()}
    assert found == {"amd64": ["0.32.0"], "arm64": ["0.31.0"]}


def test_each_blob_is_fetched_once_however_many_pods_run_it(run, registry, tmp_path):
    layout = vllm_image(tmp_path)
    image = pushed(layout, f"{registry.place}/counted:1")
    for number in range(6):
        run(f"chat-{number}", image, [f"/model-{number}"])
    assert len(by_instances()) == 6
    fetched = re.findall(r'"GET /v2/counted/blobs/(\S+) ', registry.log.read_text())
    assert list(Counter(fetched).values()) == [1, 1, 1]


def test_every_page_is_read(cluster, run, monkeypatch):
    monkeypatch.setattr(api, "PAGE", 2)
    for name in "abcde":
        run(name)
    before = len(cluster.audited())
    assert sorted(by_instances()) == list("abcde")
    asked = [event["requestURI"] for event in cluster.audited()[before:]]
    assert sum(uri.startswith("/api/v1/pods?") for uri in asked) == 3


def test_only_the_config_maps_that_pods_name_are_asked_for_once(cluster, namespace, run):
    for name in ("runtime", "unrelated"):
        cluster.apply(described("v1", "ConfigMap", namespace, name, data={"CACHE": "shm"}))
    for name in "abc":
        uses = {"envFrom": [{"configMapRef": {"name": "runtime"}}]}
        run(name, args=["/model", "--mm-processor-cache-type=$(CACHE)"], container=uses)
    before = len(cluster.audited())
    assert by_instances()["a"]["launch"]["flags"]["mm-processor-cache-type"] == "shm"
    asked = [e["requestURI"] for e in cluster.audited()[before:] if "configmaps" in e["requestURI"]]
    assert asked == [f"/api/v1/namespaces/{namespace}/configmaps/runtime"]


def test_a_config_map_edited_since_the_start_clears_nothing(cluster, namespace, images):
    cluster.apply(described("v1", "ConfigMap", namespace, "runtime", data={"CACHE": "lru"}))
    uses = {"envFrom": [{"configMapRef": {"name": "runtime"}}]}
    arguments = ["/model", "--enable-scale-out", "--mm-processor-cache-type", "$(CACHE)"]
    pod = running_pod(namespace, "chat", images["0.31.0"], arguments, container=uses)
    pod["status"]["containerStatuses"][0]["state"]["running"]["startedAt"] = "2020-01-01T00:00:00Z"
    cluster.apply(pod)
    assert verdict(scan_one("k8s://"), ADVISORY) == "unknown"


def test_services_and_ingresses_surround_a_server(cluster, namespace, run):
    run("chat", labels={"app": "chat"})
    service = {"selector": {"app": "chat"}, "ports": [{"port": 80, "targetPort": 8000}]}
    ingress = {"defaultBackend": {"service": {"name": "front", "port": {"number": 80}}}}
    cluster.apply(
        described("v1", "Service", namespace, "front", spec=service),
        described("networking.k8s.io/v1", "Ingress", namespace, "door", spec=ingress),
    )
    report = scan_report("k8s://")
    around = report["deployments"][0]["surroundings"]
    assert [each["name"] for each in around["services"] + around["routes"]] == ["front", "door"]
    # The cluster has none of the optional APIs, which is no gap.
    assert not around["unseen"]
    assert not [each for each in report["warnings"] if "k8s://" in each]


def test_filters_choose_among_pods(cluster, namespace, run, images):
    run("chat", labels={"tier": "prod"})
    run("draft", labels={"tier": "dev"})
    elsewhere = running_pod("default", "other", images["0.31.0"], labels={"tier": "prod"})
    cluster.apply(elsewhere)
    try:
        assert sorted(by_instances("-l", "tier in (prod)")) == ["chat", "other"]
        assert sorted(by_instances("-n", namespace)) == ["chat", "draft"]
        assert sorted(by_instances("-n", namespace, "-n", "default", "-l", "tier=dev")) == ["draft"]
    finally:
        cluster.admin.delete("/api/v1/namespaces/default/pods", params={"gracePeriodSeconds": 0})


@pytest.mark.parametrize(
    ("options", "warning"),
    [
        (["-n", "mistyped"], "there is no namespace 'mistyped'"),
        (["-n", "default"], "the namespace 'default' has no running pod"),
        (["-l", "app=mistyped"], "the cluster has no running pod that matches 'app=mistyped'"),
    ],
)
def test_a_filter_that_matches_nothing_is_warned_of(run, options, warning):
    run("chat")
    report = scan_report("k8s://", *options)
    assert not report["deployments"]
    assert any(warning in each for each in report["warnings"])


def test_a_malformed_selector_is_refused(namespace):
    assert "--selector" in inferward("scan", "k8s://", "-l", "app in (").error_line


def test_two_clusters_are_read_in_one_scan(cluster, second_cluster, namespace, images, run):
    run("chat")
    second_cluster.apply(
        described("v1", "Namespace", None, namespace),
        running_pod(namespace, "chat", images["0.32.0"]),
    )
    name, user = "arn:aws:eks:eu-west-1:1:cluster/a@b", {"token": ADMIN_TOKEN}
    write_kubeconfig({"one": (cluster.entry(), user), name: (second_cluster.entry(), user)})
    found = scan_report("k8s://one", f"k8s://{name}", "-n", namespace)["deployments"]
    assert {each["id"]: versions(each, "vllm") for each in found} == {
        f"k8s/one/{namespace}/Pod/chat/server": ["0.31.0"],
        f"k8s/{name}/{namespace}/Pod/chat/server": ["0.32.0"],
    }
