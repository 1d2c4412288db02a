"""What the doctor says of a real registry, and the order in which credentials are tried."""

import os
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

from inferward.domain.errors import BadInputError
from inferward.inventory.images.credentials import Credentials
from inferward.inventory.images.reference import Reference
from inferward.inventory.images.registry import open_registry
from inferward.inventory.images.registry_check import check_credential_helpers, check_registry
from inferward.net import Client
from inferward.settings import Settings
from tests.support.images import vllm_image
from tests.support.loopback_server import Answer, serving
from tests.support.registries import (
    PASSWORD,
    USER,
    log_in,
    password_settings,
    push,
    real_registry,
    write_docker_config,
)

GOOD = Credentials("the pull secret team/good", USER, PASSWORD)
STALE = Credentials("the pull secret team/stale", USER, "hunter2", remedy="renew that Secret")


@pytest.fixture(scope="module")
def places(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checked")
    kinds = {"open": None, "basic": password_settings(folder, {USER: PASSWORD})}
    with ExitStack() as stack:
        found = {
            kind: stack.enter_context(real_registry(folder / kind, folder / "storage", auth))
            for kind, auth in kinds.items()
        }
        push(vllm_image(folder / "image"), f"{found['open']}/chat")
        yield SimpleNamespace(**found)


def checked(target, *credentials):
    found = check_registry(target, Settings.from_environment(), credentials)
    assert "hunter2" not in str(found)
    return " ".join(each.health for each in found), " ".join(each.detail for each in found)


@pytest.mark.parametrize(
    ("kind", "path", "password", "given", "healths", "said"),
    [
        ("open", "/chat", None, [], "ok ok ok", "it asks for none"),
        ("open", "/chat:absent", None, [], "ok ok failed", "has no tag 'absent'"),
        ("basic", "/chat", None, [], "ok failed", "docker login"),
        ("basic", "", None, [], "ok warning", "docker login"),
        ("basic", "", PASSWORD, [], "ok ok", "config.json are accepted"),
        ("basic", "", "hunter2", [], "ok failed", "refused the credentials"),
        ("basic", "/chat", PASSWORD, [GOOD], "ok ok ok", "team/good are accepted"),
        ("basic", "/chat", None, [STALE, GOOD], "ok warning ok", "team/stale are refused"),
        ("basic", "/chat", PASSWORD, [STALE], "ok warning ok", "config.json are accepted"),
        ("basic", "/chat", None, [STALE], "ok failed", "renew that Secret"),
    ],
)
def test_a_registry_is_checked(places, kind, path, password, given, healths, said):
    place = getattr(places, kind)
    if password:
        log_in(place, password)
    found, details = checked(place + path, *given)
    assert found == healths
    assert said in details


def test_what_is_no_registry_fails():
    with serving(lambda asked: Answer(404)) as server:
        assert checked(server.place) == ("failed", f"{server.place} answers, but not as a registry")
    assert checked("no such/Name")[0] == "failed"


def test_credentials_for_one_registry_do_not_go_to_another(places):
    foreign = Credentials("a pull secret", USER, PASSWORD, registry=places.open)
    reference = Reference.parse(f"{places.basic}/chat")
    with (
        closing(Client(Settings.from_environment())) as client,
        pytest.raises(BadInputError, match="wants credentials"),
    ):
        open_registry(client, "chat", reference, None, [foreign])


def test_each_helper_that_the_configuration_names_must_exist(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    (tmp_path / "docker-credential-here").touch(0o755)
    write_docker_config({"credsStore": "gone", "credHelpers": {"r.example": "here"}})
    broken = write_docker_config(b"{", ".config/containers/auth.json")
    assert [(each.subject, each.health) for each in check_credential_helpers()] == [
        ("docker-credential-gone", "failed"),
        ("docker-credential-here", "ok"),
        (str(broken), "failed"),
    ]
