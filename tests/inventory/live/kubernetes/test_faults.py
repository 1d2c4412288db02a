"""What a real API server does only under load or over time, from a scripted one."""

import json
import ssl
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
import trustme
import urllib3

from inferward.domain.errors import InferwardError
from inferward.inventory.live.kubernetes import api
from inferward.inventory.live.kubernetes.source import discover
from inferward.inventory.workloads.discovery import Discovery
from inferward.settings import Settings
from tests.support.cluster import in_base64, write_kubeconfig
from tests.support.loopback_server import Answer, serving
from tests.support.running_pods import Pulled, running_pod

IMAGE = Pulled("r.example/vllm:1", "sha256:" + "a" * 64)


def page(*names, more=None):
    pods = [running_pod("team", name, IMAGE) for name in names]
    return Answer(body=json.dumps({"items": pods, "metadata": {"continue": more}}).encode())


@contextmanager
def scripted(*for_pods, others=lambda asked: page(), user=None):
    """Pods get these answers in turn, and then the last again."""
    answers, authority, tls = list(for_pods), trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)

    def answer(asked):
        if "/pods?" not in asked.path:
            return others(asked)
        chosen = answers.pop(0) if len(answers) > 1 else answers[0]
        return chosen(asked) if callable(chosen) else chosen

    with serving(answer, tls) as server:
        trusted = in_base64(authority.cert_pem.bytes())
        entry = {"server": server.url, "certificate-authority-data": trusted}
        write_kubeconfig({"test": (entry, user or {})})
        yield server


def discovered():
    return discover("k8s://", Discovery(Settings.from_environment()))


def pod_names():
    return [each.origin.workload for each in discovered().workloads]


@pytest.mark.parametrize(
    "fault",
    [Answer(429, headers={"Retry-After": 0}), Answer(503), None, Answer(body=b"{}", cut=1)],
)
def test_a_passing_fault_loses_no_page(fault):
    with scripted(page("a", more="1"), fault, fault, page("b")):
        assert pod_names() == ["a", "b"]


def test_a_listing_that_expires_starts_again_and_at_last_without_pages():
    expiring = (page("deleted", more="1"), Answer(410))
    with scripted(*expiring, *expiring, page("a", "b")) as server:
        assert pod_names() == ["a", "b"]
    queries = [parse_qs(urlsplit(asked.path).query) for asked in server.asked[:5]]
    assert ["limit" in query for query in queries] == [True] * 4 + [False]


def test_a_token_that_expires_midway_is_read_again():
    (token := Path.home() / "token").write_text("old")

    def rotating(asked):
        token.write_text("new")
        return page("b") if asked.headers["Authorization"] == "Bearer new" else Answer(401)

    with scripted(page("a", more="1"), rotating, user={"tokenFile": str(token)}):
        assert pod_names() == ["a", "b"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (Answer(429), "status 429"),
        (Answer(404), "status 404"),
        (Answer(302, headers={"Location": "/login"}), "status 302"),
        (Answer(body=b"<html>Log in</html>"), "not as an API server"),
        (Answer(body=b"{}"), "not as an API server"),
        (page("b", more="1"), "not as an API server"),
        (lambda asked: time.sleep(0.5), "timed out"),
    ],
)
def test_half_a_listing_of_pods_is_an_error(monkeypatch, fault, cause):
    monkeypatch.setattr(
        api, "TIMEOUT", urllib3.Timeout(connect=10, read=0.4 if callable(fault) else 10)
    )
    with scripted(page("a", more="1"), fault), pytest.raises(InferwardError, match=cause):
        discovered()


@pytest.mark.parametrize(
    ("path", "status", "kind"),
    [
        ("/api/v1/services", 500, "services"),
        ("/api/v1/services", 404, "services"),
        ("/apis", 403, "httproutes"),
    ],
)
def test_a_failure_beside_the_pods_is_a_gap(path, status, kind):
    def others(asked):
        return Answer(status) if urlsplit(asked.path).path == path else page()

    with scripted(page("a"), others=others):
        [workload] = discovered().workloads
    assert any(kind in why.what for why in workload.surroundings.unseen)


def test_no_credentials_are_sent_without_tls():
    with serving(lambda asked: page()) as server:
        write_kubeconfig({"test": ({"server": server.url}, {"token": "hunter2"})})
        assert pod_names() == []
    assert {asked.headers["Authorization"] for asked in server.asked} == {None}
