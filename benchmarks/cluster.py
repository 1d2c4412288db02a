"""Scan 5,000 pods on a real API server and registry, beside kubectl, and check the answer.

Run `scripts/install-test-programs` first. Exits 1 where the target is missed or an answer is wrong.
"""

import argparse
import json
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import fleet_images
import fleet_objects
from measure import Measurement, measure

from tests.support.cluster import (
    Cluster,
    free_port,
    kubernetes_program,
    real_cluster,
    real_etcd,
    shipped,
    write_kubeconfig,
)
from tests.support.command import verdict, versions
from tests.support.registries import real_registry
from tests.support.running_pods import Pulled

TARGET_SECONDS = 30
ADVISORY = "GHSA-6757-hggm-hp2w"
PODS = [(w, r) for w in range(fleet_objects.WORKLOADS) for r in range(fleet_objects.REPLICAS)]


@contextmanager
def filled_cluster(folder: Path) -> Iterator[Path]:
    """Gives a kubeconfig for the shipped role. What an earlier run stored is used again."""
    # The pods name the registry, so it must come back on the same port.
    if not (port := folder / "registry-port").exists():
        port.write_text(str(free_port()))
    with (
        real_registry(folder / "registry", folder / "storage", port=port.read_text()) as registry,
        real_etcd(folder / "etcd") as etcd,
        real_cluster(folder / "cluster", etcd) as cluster,
    ):
        if not (filled := folder / "filled").exists():
            print("Building the images and the pods, once.", file=sys.stderr)
            fill(cluster, fleet_images.push_all(folder / "layouts", registry))
            filled.touch()
        user = {"token": cluster.token_of("inferward")}
        yield write_kubeconfig({"bench": (cluster.entry(), user)}, folder / "kubeconfig")


def fill(cluster: Cluster, images: Mapping[str, Pulled]) -> None:
    """Goes on from where an interrupted run stopped."""

    def add(number: int) -> None:
        objects = list(fleet_objects.workload_objects(number, images))
        path = "/api/v1/namespaces/{namespace}/pods/{name}".format(**objects[-1]["metadata"])
        if "containerStatuses" not in cluster.admin.get(path).text:
            cluster.apply(*objects)

    cluster.apply(*shipped("rbac.yaml"), *fleet_objects.infrastructure())
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(fleet_objects.WORKLOADS)))


def run_rounds(folder: Path, rounds: int, profile: Path | None) -> dict[str, list[Measurement]]:
    results: dict[str, list[Measurement]] = defaultdict(list)
    scan = ["scan", "k8s://bench"]
    inferward = Path(sys.executable).with_name("inferward")
    kubectl = [kubernetes_program("kubectl"), f"--cache-dir={folder}/kubectl"]
    with filled_cluster(folder) as kubeconfig:
        variables = {
            "KUBECONFIG": kubeconfig,
            "INFERWARD_HOME": folder / "home",
            "INFERWARD_OFFLINE": 1,
            "DOCKER_HOST": f"unix://{folder}/no-engine.sock",
        }

        def take(name: str, *command: object) -> None:
            results[name].append(measure(list(command), folder, **variables))
            print(f"{name}: {results[name][-1].seconds:.1f} s", file=sys.stderr)

        shutil.rmtree(folder / "home", ignore_errors=True)
        take("cold", inferward, *scan, "--format=json")
        for _ in range(rounds):
            take("kubectl", *kubectl, "get", "pods", "--all-namespaces", "--output=json")
            take("json", inferward, *scan, "--format=json")
            take("table", inferward, *scan)
        if profile:
            profiled = [sys.executable, "-m", "cProfile", "-o", profile, "-m", "inferward"]
            measure([*profiled, *scan, "--format=json"], folder, **variables)
    return results


def wrong_answers(scan: Measurement) -> Iterator[str]:
    report = json.loads(scan.output)
    yield from (f"skipped {each['target']}: {each['reason']}" for each in report["skipped"])
    found = {pod: each for each in report["deployments"] for pod in each["origin"]["instances"]}
    revisions = set()
    for workload, replica in PODS:
        image, name = (
            fleet_objects.image_of(workload, replica),
            fleet_objects.pod_name(workload, replica),
        )
        expected, deployment = fleet_images.SERVERS.get(image), found.get(name)
        if (deployment and versions(deployment, "vllm")) != (expected and [expected]):
            yield f"{name} runs vLLM {expected}"
        elif deployment:
            revisions.add((workload, image))
            is_exposed = verdict(deployment, ADVISORY) == "exposed"
            if expected == "0.31.0" and is_exposed != fleet_objects.is_exposing(workload):
                yield f"{name} has the wrong verdict"
    if len(report["deployments"]) != len(revisions):
        yield f"{len(report['deployments'])} entries for {len(revisions)} revisions"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="keeps etcd's data and the registry's storage")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--profile", type=Path, help="write one more scan's cProfile data here")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    results = run_rounds(options.folder.resolve(), options.rounds, options.profile)
    print("| run | median time | range | peak memory | output |\n|---|---|---|---|---|")
    for name, runs in results.items():
        seconds, memory = [run.seconds for run in runs], max(run.memory_mb for run in runs)
        print(
            f"| {name} | {median(seconds):.1f} s | {min(seconds):.1f} to {max(seconds):.1f} s "
            f"| {memory:,.0f} MB | {len(runs[0].output) / 1e6:.1f} MB |"
        )
    problems = [*wrong_answers(results["cold"][0]), *wrong_answers(results["json"][0])]
    if len(json.loads(results["kubectl"][0].output)["items"]) != len(PODS):
        problems.append("kubectl lists another number of pods")
    for name in ("json", "table"):
        if median(run.seconds for run in results[name]) >= TARGET_SECONDS:
            problems.append(f"the {name} scan misses the target of {TARGET_SECONDS} s")
    print("\n".join(problems[:20]) or "The answers are right, and the target is met.")
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())
