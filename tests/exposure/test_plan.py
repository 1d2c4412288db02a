"""The plan names real releases, and changes that do what it says."""

import shlex

import pytest

from inferward.advisories.rules import load_catalogue
from tests.support.command import scan_one, verdict
from tests.support.images import vllm_image

SHM = "GHSA-6757-hggm-hp2w"
RISKY = ["/model", "--mm-processor-cache-type", "shm", "--enable-scale-out"]


def engine_findings(deployment):
    return {f["id"]: f for f in deployment["findings"] if f["component"] == "vllm"}


@pytest.mark.parametrize("version", ["0.6.3", "0.29.0", "0.31.0", "0.33.0", "0.1.dev1"])
def test_upgrade_is_the_lowest_real_release_with_nothing_left_to_fix(tmp_path, version):
    def scan(release):
        return scan_one(vllm_image(tmp_path / release, release), "--", *RISKY)

    upgrade = scan(version)["plan"]["upgrades"][0]
    releases = load_catalogue().releases["vllm"]
    after = engine_findings(scan(upgrade["to"]))
    assert not any(f["fixed_in"] for f in after.values())
    assert not after.keys() & upgrade["clears"]
    assert upgrade["left"] == [
        i for i, f in after.items() if f["verdict"] in ("exposed", "unknown")
    ]
    lower = engine_findings(scan(releases[releases.index(upgrade["to"]) - 1]))
    assert any(f["fixed_in"] for f in lower.values())


def test_nearer_release_is_named_with_what_it_brings(tmp_path):
    upgrade = scan_one(vllm_image(tmp_path), "--", *RISKY)["plan"]["upgrades"][0]
    assert upgrade["nearer"] == {"to": "0.33.0", "brings": ["GHSA-xgh8-qwjh-q853"]}


def test_newest_release_has_no_upgrade_but_counts_what_has_no_recorded_fix(tmp_path):
    deployment = scan_one(vllm_image(tmp_path, "0.35.0"), "--", "/model")
    assert "vllm" not in [upgrade["component"] for upgrade in deployment["plan"]["upgrades"]]
    assert not [f for f in engine_findings(deployment).values() if f["verdict"] == "exposed"]
    assert "GHSA-98f3-hwg4-4rf7" in deployment["past_last_affected"]
    assert deployment["releases_behind"] == 0


def test_each_flag_change_closes_what_it_says_when_it_is_typed(tmp_path):
    image = vllm_image(tmp_path)
    changes = scan_one(image, "--", *RISKY)["plan"]["launch_changes"]
    dropping = {
        "drop --enable-scale-out": RISKY[:3],
        "drop --mm-processor-cache-type": RISKY[::3],
    }
    assert dropping.keys() < {change["change"] for change in changes}
    for change in changes:
        words = shlex.split(change["change"].removeprefix("set ").replace(" and ", " "))
        after = scan_one(image, "--", *dropping.get(change["change"], RISKY + words))
        assert {verdict(after, name) for name in change["closes"]} <= {"mitigated", "not_exposed"}


def test_no_flag_is_added_to_a_release_that_is_not_known(tmp_path):
    changes = scan_one(vllm_image(tmp_path, "0.1.dev1"), "--", *RISKY)["plan"]["launch_changes"]
    assert {change["change"].split()[0] for change in changes} == {"drop"}


def test_change_that_this_release_ignores_is_not_offered(tmp_path):
    plan = scan_one(vllm_image(tmp_path, "0.29.0"), "--", *RISKY)["plan"]
    assert "drop --enable-scale-out" not in [change["change"] for change in plan["launch_changes"]]


@pytest.mark.parametrize(
    ("version", "launch", "expected"),
    [
        ("0.31.0", [], "the server's launch"),
        ("0.31.0", ["--", *RISKY], "the model's config.json"),
        ("0.31.0", ["--", "/model", "--config", "/mnt/c.yaml"], "the content of /mnt/c.yaml"),
        ("0.1.dev1", ["--", *RISKY], "the version of this vLLM build"),
    ],
)
def test_next_input_is_the_one_that_most_unknowns_wait_for(tmp_path, version, launch, expected):
    plan = scan_one(vllm_image(tmp_path, version), *launch)["plan"]
    assert plan["next_input"]["what"].startswith(expected)
