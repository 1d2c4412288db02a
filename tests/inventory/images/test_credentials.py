"""References, and which credentials belong to them."""

import json
from pathlib import Path

import pytest

from inferward.domain.errors import BadInputError
from inferward.inventory.images.credentials import find_credentials
from inferward.inventory.images.reference import Reference
from tests.support.registries import PASSWORD, USER, encoded, write_docker_config

DIGEST = "sha256:" + "a" * 64


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("ubuntu", ("registry-1.docker.io", "library/ubuntu", "latest")),
        ("vllm/vllm-openai:v0.31.0", ("registry-1.docker.io", "vllm/vllm-openai", "v0.31.0")),
        ("index.docker.io/a", ("registry-1.docker.io", "library/a", "latest")),
        ("localhost/a", ("localhost", "a", "latest")),
        ("host:5000", ("registry-1.docker.io", "library/host", "5000")),
        ("[::1]:5000/a/b__c.d:T_1", ("[::1]:5000", "a/b__c.d", "T_1")),
        (f"R.example/a:1@{DIGEST}", ("r.example", "a", DIGEST)),
        *((text, None) for text in ("", "a/B", "a:", "a@sha256:1", "../a", "a/../b", "u:p@h.x/a")),
    ],
)
def test_references_are_read_as_docker_reads_them(text, parts):
    found = Reference.parse(text)
    assert (found and (found.host, found.repository, found.selector)) == parts


def found_for(name):
    found = find_credentials(Reference.parse(name))
    return found and (found.username, found.password)


@pytest.mark.parametrize(
    ("name", "keys", "chosen"),
    [
        ("a", ["https://index.docker.io/v1/access-token", "https://index.docker.io/v1/"], 1),
        ("team/a", ["docker.io"], 0),
        ("r.example/a", ["https://R.example/v2/"], 0),
        ("r.example/a", ["r.example:5000", "sub.r.example", "r.example.evil", "docker.io"], None),
        ("r.example/team/a", ["r.example", "r.example/team", "r.example/other"], 1),
        ("r.example/team/a", ["r.example/te", "r.example/team/b"], None),
    ],
)
def test_the_closest_entry_of_the_same_registry_is_used(name, keys, chosen):
    write_docker_config(
        {"auths": {key: {"auth": encoded(key[-3:].strip(":"), key)} for key in keys}}
    )
    found = found_for(name)
    assert (found and keys.index(found[1])) == chosen


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "entry",
    [
        {"auth": encoded()},
        {"auth": encoded().rstrip("=") + "\n"},
        {"auth": "", "username": USER, "password": PASSWORD},
    ],
)
def test_an_entry_is_read_however_it_was_written(entry, encoding):
    document = {"auths": {"other.example": {"auth": "?"}, "r.example": entry}, "credsStore": ""}
    write_docker_config(json.dumps(document, indent=1).replace("\n", "\r\n").encode(encoding))
    assert found_for("r.example/a") == (USER, PASSWORD)


def test_the_files_are_tried_in_order(monkeypatch):
    names = ["given.json", "docker/config.json", "run/containers/auth.json"]
    names.append(".config/containers/auth.json")
    monkeypatch.setenv("REGISTRY_AUTH_FILE", str(Path.home() / names[0]))
    monkeypatch.setenv("DOCKER_CONFIG", str(Path.home() / "docker"))
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(Path.home() / "run"))
    for name in reversed(names):
        write_docker_config({"auths": {"r.example": {"auth": encoded(password=name)}}}, name)
        assert found_for("r.example/a") == (USER, name)


@pytest.mark.parametrize(
    "document",
    [
        b'{"auths": hunter2',
        [],
        {"auths": ["hunter2"]},
        {"auths": {"r.example": "hunter2"}},
        {"auths": {"r.example": {"auth": "hunter2"}}},
        {"auths": {"r.example": {"auth": 5}}},
        {"credHelpers": "hunter2"},
    ],
)
def test_a_malformed_file_is_named_but_not_quoted(document):
    path = write_docker_config(document)
    with pytest.raises(BadInputError) as refusal:
        found_for("r.example/a")
    assert str(refusal.value) == f"{path} is not a valid Docker configuration; mend it"
