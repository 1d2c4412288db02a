"""Against a real Podman, with a storage and a socket of its own."""

import json
import os
from hashlib import sha256

import pytest

from inferward.inventory.images import engine
from tests.support.command import inferward, scan_one, versions
from tests.support.images import digest_of, python, vllm, write_layout
from tests.support.layers import tar_of
from tests.support.loopback_server import Answer, serving
from tests.support.podman import podman_service
from tests.support.registries import write_docker_config
from tests.support.saved_images import (
    LAYERS,
    altered,
    docker_save_files,
    is_sample,
    truncated,
    vllm_records,
    write_sample,
)

SCRIPT = {"/start": "#!/bin/sh\nexec vllm serve /model --enable-scale-out\n"}


@pytest.fixture(scope="module")
def service():
    with podman_service() as podman:
        folder = podman.folder
        podman.load(write_sample(folder / "chat"))
        podman.load(
            write_layout(folder / "wrapped", python(), vllm(), SCRIPT, Entrypoint=["/start"])
        )
        yield podman


@pytest.fixture
def podman(service, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{service.socket}")
    return service


@pytest.mark.parametrize("target", ["docker-daemon:localhost/chat:1", "chat:1"])
def test_an_engines_image_is_read(podman, target):
    assert is_sample(scan_one(target))


def test_a_warm_cache_needs_no_second_export_even_for_a_wrapper_script(podman, monkeypatch):
    from docker import APIClient

    exports, export = [], APIClient.get_image
    monkeypatch.setattr(
        APIClient, "get_image", lambda *a, **options: exports.append(a) or export(*a, **options)
    )
    cold, warm = scan_one("docker-daemon:wrapped:1"), scan_one("docker-daemon:wrapped:1")
    assert cold["launch"]["flags"] == {"model": "/model", "enable-scale-out": True}
    assert (warm, len(exports)) == (cold, 1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["docker-daemon:absent:1"], "has no such image"),
        (["docker-daemon:"], "names no image"),
        (["docker-daemon:chat:1", "--platform=arm64"], "no image for linux/arm64"),
    ],
)
def test_what_the_engine_lacks_is_named(podman, arguments, cause):
    assert cause in inferward("scan", *arguments).error_line


@pytest.mark.parametrize("target", ["vllm:absent", "registry://chat:1"])
def test_the_registry_is_next_or_can_be_insisted_on(podman, target):
    found = scan_one(target)
    assert (found["image"]["digest"], versions(found, "cpython")) == (None, [])


@pytest.mark.parametrize("form", ["docker-archive", "oci-archive", "docker-dir", "oci-dir"])
def test_what_podman_saves_is_read(podman, tmp_path, form):
    podman.run("save", f"--format={form}", f"--output={tmp_path}/saved", "chat:1")
    assert is_sample(scan_one(tmp_path / "saved"))


def test_one_of_several_saved_images_is_chosen_by_name(podman, tmp_path):
    podman.run("save", "--multi-image-archive", f"--output={tmp_path}/a", "wrapped:1", "chat:1")
    assert "several images" in inferward("scan", tmp_path / "a").error_line
    assert is_sample(scan_one(f"{tmp_path}/a:chat:1"))


def test_an_engine_that_is_down_is_one_line():
    assert "start it, or set DOCKER_HOST" in inferward("scan", "docker-daemon:chat:1").error_line


@pytest.mark.parametrize(
    ("export", "cause"),
    [
        (lambda whole: Answer(body=altered(whole)), "no layer with this digest"),
        (lambda whole: Answer(body=truncated(whole)), "cannot be read"),
        (lambda whole: Answer(body=whole, cut=300_000), "connection to the Docker or Podman"),
        (lambda whole: Answer(500, b'{"message": "disk\\nfull"}'), "answered: disk"),
    ],
)
def test_a_damaged_export_is_refused_and_poisons_nothing(monkeypatch, export, cause):
    whole = tar_of(docker_save_files(*LAYERS))
    details = {"Id": digest_of(b""), "RootFS": {"Layers": [digest_of(tar_of(x)) for x in LAYERS]}}
    documents = {"version": {"ApiVersion": "1.41"}, "json": details}
    exports = [Answer(body=whole), export(whole)]

    def answer(asked):
        route = asked.path.rpartition("/")[2]
        return (
            exports.pop() if route == "get" else Answer(body=json.dumps(documents[route]).encode())
        )

    with serving(answer) as server:
        monkeypatch.setenv("DOCKER_HOST", f"tcp://{server.place}")
        assert cause in inferward("scan", "docker-daemon:chat").error_line
        assert vllm_records("docker-daemon:chat") == ["vllm-0.31.0.dist-info"]


@pytest.mark.parametrize("document", [[], {"auths": [1]}, {"auths": {"a": {"auth": "?"}}}])
def test_a_malformed_configuration_is_one_line(document):
    write_docker_config(document)
    assert "is malformed" in inferward("scan", "docker-daemon:chat").error_line


def test_offline_a_remote_engine_is_not_contacted(monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", "tcp://engine.invalid:2375")
    assert versions(scan_one("docker-daemon:vllm"), "vllm") == [None]


def test_the_engine_is_looked_for_in_order(tmp_path, monkeypatch):
    """Only the address is asked for: nothing is contacted."""
    given = os.environ["DOCKER_HOST"]
    monkeypatch.setattr(engine, "_SYSTEM_SOCKET", f"{tmp_path}/var/run/docker.sock")
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    monkeypatch.setenv("CONTAINER_HOST", f"unix://{tmp_path}/container")
    endpoints = {"docker": {"Host": f"unix://{tmp_path}/context"}}
    context = {"Name": "desk", "Metadata": {}, "Endpoints": endpoints}
    write_docker_config(context, f".docker/contexts/meta/{sha256(b'desk').hexdigest()}/meta.json")
    config = write_docker_config({"currentContext": "desk"})
    sockets = [tmp_path / n for n in ("var/run/docker.sock", "docker.sock", "podman/podman.sock")]
    for socket in sockets:
        socket.parent.mkdir(parents=True, exist_ok=True)
        socket.touch()
    found = []
    for remove in (
        lambda: monkeypatch.delenv("DOCKER_HOST"),
        config.unlink,
        lambda: monkeypatch.delenv("CONTAINER_HOST"),
        *(socket.unlink for socket in sockets),
    ):
        found.append(engine.engine_address()[0])
        remove()
    expected = (tmp_path / "context", tmp_path / "container", *sockets)
    assert found == [given, *(f"unix://{path}" for path in expected)]


def test_podman_is_looked_for_in_order(tmp_path, monkeypatch):
    given = os.environ["DOCKER_HOST"]
    own, system = tmp_path / "podman/podman.sock", tmp_path / "system.sock"
    monkeypatch.setattr(engine, "_PODMAN_SOCKET", str(system))
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    monkeypatch.setenv("CONTAINER_HOST", f"unix://{tmp_path}/container")
    own.parent.mkdir()
    own.touch()
    system.touch()
    found = []
    for remove in (
        lambda: monkeypatch.delenv("CONTAINER_HOST"),
        lambda: monkeypatch.delenv("DOCKER_HOST"),
        own.unlink,
        system.unlink,
    ):
        found.append(engine.podman_address()[0].removeprefix("unix://"))
        remove()
    assert found == [f"{tmp_path}/container", given.removeprefix("unix://"), str(own), str(system)]
