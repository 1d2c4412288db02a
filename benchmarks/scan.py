"""Scan the reference image beside Trivy, Syft and the inflate floor, and check the answer.

Run `scripts/install-test-programs peers` first. Exits 1 where a target is missed.
"""

import argparse
import json
import os
import shutil
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median

import loopback_registry
import reference_image
from measure import Measurement, measure
from packaging.utils import canonicalize_name

HERE = Path(__file__).parent
PEERS = Path(os.environ.get("INFERWARD_TEST_TOOLS") or HERE.parent / ".tools") / "peers/bin"
LAUNCH = ["--", "/model", "--mm-processor-cache-type", "shm", "--enable-scale-out"]
TRIVY = ["--quiet", "--format", "cyclonedx", "--offline-scan", "--skip-version-check"]
TRIVY += ["--disable-telemetry", "--cache-backend", "memory", "--timeout", "30m"]


def run_rounds(folder: Path, rounds: int) -> dict[str, list[Measurement]]:
    """Each round runs everything once, so that a slow spell of the machine hits all alike."""
    layout, home, registry = folder / "reference", folder / "home", folder / "registry"
    reference_image.build(layout)
    blobs = layout / "blobs/sha256"
    layers = [path for path in blobs.iterdir() if path.stat().st_size > 1 << 20]
    results: dict[str, list[Measurement]] = defaultdict(list)

    def take(name: str, *command: object, **variables: object) -> None:
        results[name].append(measure(list(command), folder, **variables))
        print(f"{name}: {results[name][-1].seconds:.1f} s", file=sys.stderr)

    def ours(name: str, target: object, *, cold: bool) -> None:
        if cold:
            shutil.rmtree(home, ignore_errors=True)
        command = [Path(sys.executable).with_name("inferward"), "scan", "--format", "json"]
        variables = {"INFERWARD_HOME": home, "INFERWARD_OFFLINE": 1, "DOCKER_CONFIG": registry}
        take(name, *command, target, *LAUNCH, **variables)

    with loopback_registry.serving(layout, registry) as reference:
        for _ in range(rounds):
            # Whichever ran first would otherwise pay for the disk.
            measure(["cksum", *layers], folder)
            take("floor", sys.executable, HERE / "floor.py", *layers)
            ours("cold", layout, cold=True)
            ours("warm", layout, cold=False)
            take("trivy", PEERS / "trivy", "image", *TRIVY, "--input", layout)
            syft = [PEERS / "syft", "--quiet", "--output", "syft-json", f"oci-dir:{layout}"]
            take("syft", *syft, SYFT_CHECK_FOR_APP_UPDATE="false")
            ours("registry", f"registry://{reference}", cold=True)
    return results


def wrong_answers(ours: Measurement, syft: Measurement) -> list[str]:
    [deployment] = json.loads(ours.output)["deployments"]
    found = {(c["name"], c["version"]) for c in deployment["components"] if c["serving"]}
    # Syft also lists the copies that setuptools and others vendor, which are not installed.
    installed = {
        (canonicalize_name(package["name"]), package["version"])
        for package in json.loads(syft.output)["artifacts"]
        if package["type"] == "python"
        and Path(package["locations"][0]["path"]).parents[1].name == "site-packages"
    }
    expected = installed | {("vllm", "0.31.0"), ("cpython", "3.11.2"), ("cuda", "13.0.96")}
    wrong = [f"{name} {version} is not listed" for name, version in sorted(expected - found)]
    verdicts = {finding["id"]: finding["verdict"] for finding in deployment["findings"]}
    if verdicts.get("GHSA-6757-hggm-hp2w") != "exposed" or len(installed) < 100:
        wrong.append("GHSA-6757-hggm-hp2w is not exposed, or Syft found too little")
    return wrong


def report(results: dict[str, list[Measurement]]) -> bool:
    print("| run | median time | range | peak memory | temporary disk |\n|---|---|---|---|---|")
    for name, runs in results.items():
        times = [run.seconds for run in runs]
        memory, disk = max(r.memory_mb for r in runs), max(r.temporary_mb for r in runs)
        spread = f"{min(times):.1f} to {max(times):.1f} s"
        print(f"| {name} | {median(times):.1f} s | {spread} | {memory:,.0f} MB | {disk:,.0f} MB |")

    def ratio(top: str, bottom: str) -> float:
        return median(
            a.seconds / b.seconds for a, b in zip(results[top], results[bottom], strict=True)
        )

    targets = [
        ("Trivy's time over ours", ratio("trivy", "cold"), ">=", 3.5),
        ("Syft's time over ours", ratio("syft", "cold"), ">=", 10),
        ("cold time over the floor", ratio("cold", "floor"), "<=", 1.25),
        ("warm time over the floor", ratio("warm", "floor"), "<=", 0.1),
        ("peak memory in MB", max(run.memory_mb for run in results["cold"]), "<=", 200),
        ("temporary disk in MB", max(run.temporary_mb for run in results["cold"]), "<=", 0),
    ]
    print("\n| figure | measured | target | |\n|---|---|---|---|")
    missed = False
    for name, value, sign, target in targets:
        met = value >= target if sign == ">=" else value <= target
        missed |= not met
        print(f"| {name} | {value:.3g} | {sign} {target} | {'met' if met else 'missed'} |")
    wrong = [
        w
        for n in ("cold", "warm", "registry")
        for w in wrong_answers(results[n][0], results["syft"][0])
    ]
    print("\n" + ("\n".join(wrong) or "The answers from the layout and the registry are right."))
    return not (missed or wrong)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="keeps the image between runs; needs 25 GB")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    os.environ["PATH"] += f"{os.pathsep}{PEERS}"
    sys.exit(not report(run_rounds(arguments.folder.resolve(), arguments.rounds)))
