"""Faults that a real registry does not produce on request."""

import itertools
import json
import signal
import subprocess
import threading
from dataclasses import replace

import pytest

from inferward.inventory.images import blobs
from tests.support.command import inferward, scan_report, versions
from tests.support.loopback_server import Answer, serving
from tests.support.processes import SCAN, running, wait_for
from tests.support.registries import encoded, log_in
from tests.support.saved_images import (
    altered,
    blob_path,
    largest_file,
    manifest_of,
    vllm_records,
    write_sample,
)

SAMPLE = ["vllm-0.31.0.dist-info"]
HTML = Answer(body=b"<html>Sign in to the network</html>")


@pytest.fixture
def registry(tmp_path):
    """Its `honest` answers as a registry should; `big` is the path of the largest layer."""
    layout = write_sample(tmp_path / "layout")
    descriptor, _ = manifest_of(layout)

    def honest(asked):
        name = asked.path.rpartition("/")[2]
        body = blob_path(layout, {"digest": name} if ":" in name else descriptor).read_bytes()
        if not (wanted := asked.headers.get("Range")):
            return Answer(body=body)
        start = int(wanted.removeprefix("bytes=").rstrip("-"))
        span = {"Content-Range": f"bytes {start}-{len(body) - 1}/{len(body)}"}
        return Answer(206, body[start:], span) if start < len(body) else Answer(416)

    with serving(honest) as server:
        server.honest, server.digest = honest, descriptor["digest"]
        server.big = f"/v2/chat/blobs/sha256:{largest_file(layout).name}"
        server.image = f"registry://{server.place}/chat"
        yield server


def on_big_layer(registry, answer):
    registry.answer = lambda asked: (answer if asked.path == registry.big else registry.honest)(
        asked
    )


def big_requests(registry):
    return [asked.headers.get("Range") for asked in registry.asked if asked.path == registry.big]


def test_a_redirect_to_another_origin_carries_no_credentials(registry):
    log_in(registry.place)
    with serving(registry.honest) as storage:

        def answer(asked):
            if asked.headers.get("Authorization") != f"Basic {encoded()}":
                return Answer(401, headers={"WWW-Authenticate": 'Basic realm="x"'})
            return Answer(307, headers={"Location": storage.url + asked.path, "Set-Cookie": "a=b"})

        registry.answer = answer
        assert vllm_records(registry.image) == SAMPLE
    assert len(storage.asked) == 5
    assert not any(a.headers.get("Authorization") or a.headers.get("Cookie") for a in storage.asked)


def test_another_origins_challenge_is_not_answered_nor_its_address_shown(registry):
    log_in(registry.place)
    with serving(None) as storage:
        challenge = {"WWW-Authenticate": f'Bearer realm="{storage.url}/token"'}
        storage.answer = lambda asked: Answer(401, headers=challenge)
        signed = {"Location": f"{storage.url}/blob?signature=hunter2"}
        on_big_layer(registry, lambda asked: Answer(302, headers=signed))
        line = inferward("scan", registry.image).error_line
    assert line.endswith(f"{storage.place} answered with status 401")
    assert {asked.path for asked in storage.asked} == {"/blob?signature=hunter2"}


def test_a_download_resumes_for_as_long_as_it_makes_headway(registry):
    on_big_layer(registry, lambda asked: replace(registry.honest(asked), cut=100_000))
    assert vllm_records(registry.image) == SAMPLE
    assert big_requests(registry) == [None, *(f"bytes={n}00000-" for n in range(1, 8))]


def test_a_download_resumes_where_the_range_is_ignored(registry):
    cuts = iter([300_000, 100_000, 500_000, None])
    on_big_layer(
        registry, lambda asked: replace(registry.honest(replace(asked, headers={})), cut=next(cuts))
    )
    assert vllm_records(registry.image) == SAMPLE


def test_a_break_after_the_last_byte_does_no_harm(registry):
    longer = {"Content-Length": 1 << 20}
    on_big_layer(registry, lambda asked: replace(registry.honest(asked), headers=longer))
    assert vllm_records(registry.image) == SAMPLE


def test_a_token_that_expires_in_mid_download_is_renewed(registry):
    numbers, valid = itertools.count(), set()

    def answer(asked):
        if asked.path.startswith("/token?"):
            valid.add(f"Bearer {(token := f't{next(numbers)}')}")
            return Answer(body=json.dumps({"token": token}).encode())
        if asked.headers.get("Authorization") not in valid:
            return Answer(401, headers={"WWW-Authenticate": f'Bearer realm="{registry.url}/token"'})
        if asked.path == registry.big and "Range" not in asked.headers:
            valid.clear()
            return replace(registry.honest(asked), cut=100_000)
        return registry.honest(asked)

    registry.answer = answer
    assert vllm_records(registry.image) == SAMPLE
    assert next(numbers) == 2


@pytest.mark.parametrize("fault", [Answer(429, headers={"Retry-After": "0"}), Answer(503), None])
def test_a_passing_fault_is_retried(registry, fault):
    def answer(asked):
        tries = sum(earlier.path == asked.path for earlier in registry.asked)
        return fault if tries < 3 else registry.honest(asked)

    registry.answer = answer
    assert vllm_records(registry.image) == SAMPLE


def challenge(realm):
    return Answer(401, headers={"WWW-Authenticate": f"Bearer {realm}"})


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Answer(429), "rate limit"),
        (Answer(500), "status 500"),
        (None, "cannot reach"),
        (HTML, "manifest is not valid JSON"),
        (Answer(body=b"[]"), "malformed"),
        (Answer(body=b"{}" * 100, cut=10), "broke"),
        (Answer(body=bytes(17 << 20)), "more than the limit"),
        (Answer(403), "wants credentials"),
        (Answer(302, headers={"Location": "/again"}), "redirected more than"),
        (Answer(302, headers={"Location": "file:///absent"}), "not a valid"),
        (challenge('service="x"'), "names no server"),
        (challenge('realm="http://"'), "not a valid"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_lasting_fault_is_one_line(registry, answer, cause):
    registry.answer = lambda asked: answer
    assert cause in inferward("scan", registry.image).error_line


@pytest.mark.parametrize("body", [HTML.body, b"[]", b'{"token": 5}', b'{"token": "a\\nb"}'])
def test_a_token_server_that_sends_no_token_is_named(registry, body):
    with serving(lambda asked: Answer(body=body)) as tokens:
        registry.answer = lambda asked: challenge(f'realm="{tokens.url}"')
        assert f"{tokens.place} sent no token" in inferward("scan", registry.image).error_line


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda whole: HTML, "download of layer"),
        (lambda whole: Answer(404), "missing or truncated"),
        (lambda whole: Answer(502), "status 502"),
        (lambda whole: Answer(body=whole.body, cut=0), "broke"),
        (lambda whole: Answer(body=altered(whole.body)), "does not match its digest"),
        (lambda whole: Answer(body=whole.body + bytes(10)), "longer than its manifest says"),
    ],
)
def test_a_wrong_layer_is_refused_and_poisons_nothing(registry, change, cause):
    on_big_layer(registry, lambda asked: change(registry.honest(asked)))
    assert cause in inferward("scan", registry.image).error_line
    registry.answer = registry.honest
    assert vllm_records(registry.image) == SAMPLE


@pytest.mark.parametrize("route", ["/manifests/", "/blobs/"])
def test_only_a_computed_digest_is_trusted(registry, route):
    def answer(asked):
        body = registry.honest(asked).body + (b" " if route in asked.path else b"")
        return Answer(body=body, headers={"Docker-Content-Digest": asked.path.rpartition("/")[2]})

    registry.answer = answer
    assert "does not match" in inferward("scan", f"{registry.image}@{registry.digest}").error_line


def test_a_warm_cache_downloads_no_layer(registry):
    assert vllm_records(registry.image) == vllm_records(registry.image) == SAMPLE
    assert big_requests(registry) == [None]


def test_layers_are_downloaded_side_by_side(registry, monkeypatch):
    monkeypatch.setattr(blobs, "_WORKERS", 3)
    together = threading.Barrier(3, timeout=10)

    def answer(asked):
        if (whole := registry.honest(asked)).body.startswith(b"\x1f\x8b"):
            together.wait()
        return whole

    registry.answer = answer
    assert vllm_records(registry.image) == SAMPLE


def test_ctrl_c_ends_a_stalled_download_at_once(registry):
    over = threading.Event()
    on_big_layer(registry, lambda asked: over.wait(60) and None)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # A test run in the background would pass on its own deafness to the signal.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with running([*SCAN, registry.image], **pipes) as process:
            wait_for(lambda: big_requests(registry), process)
            process.send_signal(signal.SIGINT)
            out, err = process.communicate(timeout=10)
    finally:
        signal.signal(signal.SIGINT, before)
        over.set()
    assert (process.returncode, out, err.strip()) == (130, b"", b"")


def test_offline_an_image_out_of_reach_is_listed_as_unknown():
    report = scan_report("registry.invalid/vllm/vllm-openai:v0.33.0", "--", "/model")
    [found] = report["deployments"]
    assert versions(found, "vllm") == [None]
    assert found["findings"]
    assert {finding["verdict"] for finding in found["findings"]} <= {"unknown", "not_exposed"}
    assert any("INFERWARD_OFFLINE" in warning for warning in report["warnings"])
