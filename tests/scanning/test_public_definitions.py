"""Real definitions from public repositories, against their model-made labels."""

import json
import re
from pathlib import Path

import pytest

from tests.support.command import scan_report

FOLDER = Path(__file__).parents[3] / "shared" / "deployments"
if not FOLDER.is_dir():
    pytest.skip("the shared deployment definitions are absent", allow_module_level=True)
LABELS = [e for e in json.loads((FOLDER / "labels.json").read_text()) if e["kind"] != "nginx"]
_reports = {}


def servers_of(entry):
    """Each label with the deployment that it stands for, and the deployments without a label."""
    if entry["file"] not in _reports:
        _reports[entry["file"]] = scan_report(FOLDER / "files" / entry["file"])
    left = list(_reports[entry["file"]]["deployments"])
    pairs = []
    for label in entry["servers"]:
        wanted = (label["engine"], label["workload"])
        fitting = (
            d
            for d in left
            if (d["engine"], d["name"].rpartition("/")[2]) == wanted
            and label.get("container") in (None, d["origin"]["container"])
        )
        pairs.append((label, found := next(fitting, None)))
        left = [d for d in left if d is not found]
    return pairs, left


def agrees(flags, name, text):
    """Labels keep the source's spelling, and the report has canonical names and typed values."""
    if name not in flags:
        return text is True and flags.get(name.removeprefix("no-")) is False
    value = flags[name]
    if isinstance(value, list):
        return text in (" ".join(map(str, value)), ",".join(map(str, value)))
    if value == text:
        return True
    try:
        return json.loads(text) == value
    except (TypeError, ValueError):
        return False


@pytest.mark.parametrize("entry", LABELS, ids=lambda entry: entry["file"])
def test_every_labelled_server_is_found_and_nothing_else(entry):
    pairs, unlabelled = servers_of(entry)
    assert [label["workload"] for label, found in pairs if not found] == []
    assert [deployment["id"] for deployment in unlabelled] == []


@pytest.mark.parametrize("entry", [e for e in LABELS if e["servers"]], ids=lambda e: e["file"])
def test_what_a_file_cannot_tell_is_unresolved(entry):
    for label, found in servers_of(entry)[0]:
        launch = found["launch"]
        for name in label["unresolved"]:
            is_flag = re.fullmatch(r"[a-z-]+", name)
            if is_flag and name in launch["flags"]:
                assert name in launch["doubted_flags"]
            else:
                assert launch["may_have_more_flags"], name


def test_at_least_98_in_100_labelled_flags_agree():
    compared = [
        (entry["file"], name, found and agrees(found["launch"]["flags"], name, text))
        for entry in LABELS
        for label, found in servers_of(entry)[0]
        for name, text in label["flags"].items()
    ]
    differing = [(file, name) for file, name, agreed in compared if not agreed]
    print(f"{len(compared) - len(differing)} of {len(compared)} agree; not: {differing}")
    assert len(differing) <= 0.02 * len(compared), differing


def test_each_flag_has_a_line_of_its_file():
    for entry in LABELS:
        for label, found in servers_of(entry)[0]:
            for name in label["flags"].keys() & found["launch"]["flags"].keys():
                place = found["places"].get(f"flags.{name}")
                assert place and place["file"].endswith(entry["file"]), (entry["file"], name)
