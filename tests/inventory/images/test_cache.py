"""What the cache spares, what it holds, and what it survives."""

import json
import subprocess
import zlib
from contextlib import ExitStack
from dataclasses import replace

import pytest

from inferward.inventory.images.readers import Reader
from inferward.settings import Settings
from tests.support.command import scan_one, scan_report
from tests.support.images import vllm_image, write_layout
from tests.support.processes import SCAN, running
from tests.support.saved_images import files_of, is_sample, opened, truncated, write_sample

TEXT = Reader("text", 1, "wanted", lambda content: {"text": content.decode()}, 10)
UPPER = replace(TEXT, version=2, read=lambda content: {"text": content.decode().upper()})


def cached():
    return files_of(Settings.from_environment().cache)


def layers_read(target, readers=(TEXT,), ask=lambda files: None):
    started = []
    with opened(target, readers, lambda *task: started.append(task) or (lambda n: None)) as image:
        ask(image.files)
    return len(started)


def test_a_warm_scan_gives_the_same_report(tmp_path):
    layout = write_sample(tmp_path)
    assert scan_report(layout) == scan_report(layout)


def test_an_unchanged_layout_is_not_read_again(tmp_path):
    assert layers_read(write_layout(tmp_path, {"a": "1"}, {"b": "2"}, compress=bytes)) == 2
    assert layers_read(tmp_path) == 0


def test_a_readers_new_version_reads_the_layer_again(tmp_path):
    layout = write_layout(tmp_path, {"wanted": "a"})
    for reader, text in ((TEXT, "a"), (replace(UPPER, version=1), "a"), (UPPER, "A")):
        with opened(layout, [reader]) as image:
            assert image.files.fact(reader, "/wanted") == {"text": text}


def test_a_late_fact_is_cached_too(tmp_path):
    layout = write_layout(tmp_path, {"other": "a"})
    counts = [layers_read(layout, ask=lambda files: files.fact(TEXT, "/other")) for _ in "12"]
    assert counts == [2, 0]


def test_facts_of_a_reader_outside_the_key_are_not_cached(tmp_path):
    layout = write_layout(tmp_path, {"wanted": "a"})
    for reader, text in ((TEXT, "a"), (UPPER, "A")):
        with opened(layout, [replace(TEXT, name="another")]) as image:
            assert image.files.fact(reader, "/wanted") == {"text": text}


@pytest.mark.parametrize(
    "damage", [truncated, lambda entry: b"", lambda entry: entry[:-1] + bytes([entry[-1] ^ 1])]
)
def test_a_corrupt_entry_is_replaced(tmp_path, damage):
    before, entries = scan_one(write_sample(tmp_path)), cached()
    for name, entry in entries.items():
        (Settings.from_environment().cache / name).write_bytes(damage(entry))
    assert (scan_one(tmp_path), cached()) == (before, entries)


def test_a_cache_that_cannot_be_written_is_only_a_warning(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("INFERWARD_HOME", str(tmp_path / "file"))
    report = scan_report(write_sample(tmp_path / "layout"))
    assert is_sample(report["deployments"][0])
    assert any("cannot be written" in warning for warning in report["warnings"])


def test_the_cache_is_private_and_holds_no_secret(tmp_path):
    script = {"/start.sh": "#!/bin/sh\nexec vllm serve /model --api-key hunter2\n"}
    config = {"Entrypoint": ["/start.sh"], "Env": ["HF_TOKEN=hunter2"]}
    assert (
        "api-key" in scan_one(vllm_image(tmp_path, "0.31.0", script, **config))["launch"]["flags"]
    )
    assert b"hunter2" not in b"".join(map(zlib.decompress, cached().values()))
    assert Settings.from_environment().cache.stat().st_mode & 0o077 == 0


def test_parallel_runs_share_one_cache(tmp_path):
    layout = write_sample(tmp_path)
    with ExitStack() as stack:
        runs = [
            stack.enter_context(running([*SCAN, layout], stdout=subprocess.PIPE)) for _ in "123"
        ]
        reports = [json.loads(run.communicate(timeout=60)[0]) for run in runs]
    assert reports == [scan_report(layout)] * 3
    assert is_sample(reports[0]["deployments"][0])
    assert all(name.endswith(".json.zz") for name in cached())
