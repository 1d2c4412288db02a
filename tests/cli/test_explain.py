"""`inferward explain`."""

from inferward.advisories.rules import load_catalogue
from tests.support.command import inferward


def test_alias_shows_the_advisory_its_condition_and_its_sources():
    text = " ".join(inferward("explain", "cve-2026-115912").out.split())
    assert text.startswith("GHSA-6757-hggm-hp2w")
    assert "in use when the shared-memory cache is on" in text
    assert "the version is before 0.30.0 - --enable-scale-out is set" in text
    assert "https://www.cve.org/CVERecord?id=CVE-2026-115912" in text


def test_cve_of_two_products_shows_both():
    products = [
        line.split()[1]
        for line in inferward("explain", "CVE-2025-32434").out.splitlines()
        if line.startswith("  Product")
    ]
    assert sorted(products) == ["torch", "vLLM"]


def test_every_advisory_can_be_explained():
    for advisory in load_catalogue().advisories:
        assert advisory.sources[0] in inferward("explain", "--all", advisory.id).out


def test_unknown_id_is_an_error_with_a_suggestion():
    assert "did you mean GHSA-6757-hggm-hp2w?" in inferward("explain", "GHSA-6757").error_line
