"""A live server is asked for its model only where its launch does not tell."""

import json

import pytest

from tests.support.chat_deployment import write_manifests
from tests.support.command import scan_one, verdict
from tests.support.images import vllm_image
from tests.support.loopback_server import Answer, serving

OCR_FLAW = "GHSA-gq5q-89c7-vhvx"
BASE = {"id": "chat", "root": "acme/ocr", "parent": None}
ADAPTER = {"id": "tuned", "root": "/adapters/a", "parent": "chat"}
HIDDEN = {"name": "MODEL", "valueFrom": {"secretKeyRef": {"name": "s", "key": "model"}}}


@pytest.fixture
def scan(tmp_path, monkeypatch):
    """One loopback server plays the pod and the hub."""

    def run(models, model="$(MODEL)", version="0.31.0", more=()):
        config = Answer(body=b'{"architectures": ["DeepseekOCRForCausalLM"]}')
        pages = {"/v1/models": models, "/acme/ocr/resolve/main/config.json": config}
        with serving(lambda asked: pages.get(asked.path, Answer(404))) as server:
            monkeypatch.setenv("HF_ENDPOINT", server.url)
            arguments = [f"--model={model}", f"--port={server.server_port}", "--api-key=k3y", *more]
            container = {"name": "a", "image": "vllm", "args": arguments, "env": [HIDDEN]}
            pod = {
                "apiVersion": "v1",
                "kind": "Pod",
                "metadata": {"name": "a"},
                "spec": {"containers": [container]},
                "status": {"phase": "Running", "podIP": "127.0.0.1"},
            }
            image = vllm_image(tmp_path / "i", version)
            found = scan_one(write_manifests(tmp_path / "a.yaml", pod), "--image", image)
        return found, [asked for asked in server.asked if asked.path == "/v1/models"]

    return run


def listing(*cards):
    return Answer(body=json.dumps({"object": "list", "data": cards}).encode())


def test_the_servers_own_word_leads_to_the_hub(scan):
    found, [asked] = scan(listing(BASE, ADAPTER))
    assert (found["model"]["name"], verdict(found, OCR_FLAW)) == ("acme/ocr", "exposed")
    assert (asked.method, asked.headers["Authorization"]) == ("GET", None)


@pytest.mark.parametrize(
    "answer",
    [
        Answer(401),
        Answer(body=b"<html>"),
        Answer(302, headers={"Location": "/v1/models"}),
        listing({"id": "acme/ocr", "root": "/mnt/models"}),
        listing({"id": "acme/ocr"}),
        listing(BASE, {"id": "b", "root": "acme/other"}),
    ],
)
def test_any_other_answer_leaves_the_model_unknown(scan, answer):
    found, asked = scan(answer)
    assert (verdict(found, OCR_FLAW), len(asked)) == ("unknown", 1)


@pytest.mark.parametrize(
    "given", [{"model": "/mnt/models"}, {"version": "0.6.1"}, {"more": ["--port=$(MODEL)"]}]
)
def test_a_server_that_can_add_nothing_is_not_asked(scan, given):
    assert scan(listing(BASE), **given)[1] == []
