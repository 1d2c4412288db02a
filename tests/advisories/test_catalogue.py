"""What holds for the whole built-in catalogue, and its agreement with the reference tables."""

import re
from pathlib import Path

import pytest

from inferward.advisories.rules import load_catalogue
from inferward.domain.component import ENGINES
from inferward.domain.versions import parse_version

CATALOGUE = load_catalogue()
REFERENCE = Path(__file__).parents[3] / "shared" / "advisories.md"
ADVISORY_ID = re.compile(r"GHSA(?:-\w{4}){3}|(?:CVE|PYSEC|BIT-python)-\d{4}-\d+")
SEVERITIES = {"C": "critical", "H": "high", "M": "medium", "L": "low"}

LEFT_OUT = {
    "CVE-2025-23266": "the Container Toolkit belongs to the host",
    "CVE-2026-24260": "the Container Toolkit belongs to the host",
}
NOT_MENDED = "the release that trackers name does not mend the code"
# Where the catalogue knows better than the table. Each such entry says why in its note.
DEPARTURES = {
    "fixed": {
        "CVE-2026-43628": "upstream's history shows the fix",
        "CVE-2026-2069": "upstream's history shows the fix",
        "GHSA-p5mv-gjc5-mwqv": "the fix is the commit after the build named",
        "CVE-2026-103241": "the fix first ships in a later release",
        "GHSA-pc5q-2x89-w436": NOT_MENDED,
        "CVE-2026-93436": NOT_MENDED,
        "CVE-2026-93841": NOT_MENDED,
        "CVE-2026-94622": NOT_MENDED,
        "CVE-2026-94623": NOT_MENDED,
        "CVE-2026-94625": NOT_MENDED,
        "CVE-2026-94626": NOT_MENDED,
    },
    "introduced": {
        "CVE-2026-118375": "the flawed function is older than the record says",
        "GHSA-8wr5-jm2h-8r4f": "the flawed kernel is older than the record says",
        "GHSA-pr7f-p5mw-fc87": "the CVE record starts earlier",
        "CVE-2026-116096": "the flawed file is newer than the record says",
        "CVE-2026-18581": "the flawed file is newer than the record says",
    },
    "severity": {
        "CVE-2026-43632": "the record's CVSS 4.0 score is higher",
        "CVE-2026-43629": "the record's CVSS 4.0 score is higher",
    },
}


def reference_rows(heading):
    if not REFERENCE.is_file():
        pytest.skip("the reference tables are not in this checkout")
    section = REFERENCE.read_text().partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    header, _, *rows = (
        [cell.strip() for cell in line.strip("|").split("|")]
        for line in section.splitlines()
        if line.startswith("|")
    )
    return [dict(zip(header, row, strict=True)) for row in rows]


def entries_of(product, name):
    return [advisory for advisory in CATALOGUE.find(name) if advisory.product == product]


def agrees_on_fixed(advisory, row):
    stated = row["Fixed"].split()[0]
    fixes = {span.fixed for span in advisory.affected} - {None}
    if stated == "none":
        return not fixes
    return parse_version(advisory.product, stated) is None or stated in fixes


def agrees_on_introduced(advisory, row):
    starts = {span.introduced for span in advisory.affected}
    if row["Affected"].startswith(("all", "<")):
        return None in starts
    stated = re.match(r"(?:>=)?(b\d+|\d+\.\d+\.\w[\w.]*)", row["Affected"])
    return stated is None or stated[1] in starts


def agrees_on_last_affected(advisory, row):
    stated = re.search(r"(?:<= ?| to |-)(b\d+|\d+\.\d+\.\d[\w.]*)", row["Affected"])
    last = parse_version(advisory.product, stated[1]) if stated else None
    return last is None or advisory.affects(last) is True


def agrees_on_severity(advisory, row):
    stated = SEVERITIES.get(row["Severity"][:1])
    return stated is None or advisory.severity == stated


AGREEMENTS = {
    "fixed": agrees_on_fixed,
    "introduced": agrees_on_introduced,
    "last_affected": agrees_on_last_affected,
    "severity": agrees_on_severity,
}


def test_every_entry_has_a_title_a_provenance_and_a_source():
    assert not [
        advisory.id
        for advisory in CATALOGUE.advisories
        if not (advisory.title and advisory.provenance and advisory.sources)
        or not all(source.startswith("https://") for source in advisory.sources)
    ]


@pytest.mark.parametrize("engine", ENGINES)
def test_every_fix_of_an_engine_is_a_release(engine):
    fixes = {
        span.fixed
        for advisory in CATALOGUE.advisories
        if advisory.product == engine
        for span in (*advisory.affected, *advisory.uncertain)
        if span.fixed and not parse_version(engine, span.fixed).is_prerelease
    }
    assert fixes
    assert fixes <= set(CATALOGUE.releases[engine])


def test_malicious_release_has_no_condition_and_is_never_offered():
    malicious = [advisory for advisory in CATALOGUE.advisories if advisory.malicious]
    assert malicious
    for advisory in malicious:
        assert advisory.active is None
        assert advisory.reachable is None
        for release in CATALOGUE.releases[advisory.product]:
            assert advisory.affects(parse_version(advisory.product, release)) is False


@pytest.mark.parametrize(("heading", "product"), [("vLLM", "vllm"), ("llama.cpp", "llama.cpp")])
def test_each_row_of_an_engine_is_one_entry(heading, product):
    def is_one_entry(names):
        found = [entries_of(product, name) for name in names]
        return len(found[0]) == 1 and all(entries == found[0] for entries in found)

    rows = [ADVISORY_ID.findall(f"{row['GHSA']} {row['CVE']}") for row in reference_rows(heading)]
    assert rows
    assert not [names for names in rows if not is_one_entry(names)]


def test_each_id_of_the_other_products_is_present():
    names = set()
    for row in reference_rows("Other products"):
        names.update(ADVISORY_ID.findall(f"{row['Id']} {row['Range / fix']}"))
        # "CVE-2026-15969, -15976" abbreviates the second id.
        names.update(row["Id"][:8] + short for short in re.findall(r" (-\d+)", row["Id"]))
    assert {name for name in names if not CATALOGUE.find(name)} == set(LEFT_OUT)


@pytest.mark.parametrize("field", AGREEMENTS)
def test_entries_agree_with_their_rows_but_for_explained_departures(field):
    departing = [
        advisory
        for heading in ("vLLM", "llama.cpp")
        for row in reference_rows(heading)
        for advisory in entries_of(heading.lower(), row["GHSA"] or row["CVE"])
        if not AGREEMENTS[field](advisory, row)
    ]
    assert {advisory.id for advisory in departing} == set(DEPARTURES.get(field, ()))
    assert not [advisory.id for advisory in departing if not advisory.note]
