"""The model's config.json, from a folder, the image or the hub."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.command import inferward, scan_one, verdict
from tests.support.images import vllm_image
from tests.support.layers import Symlink

OCR_FLAW = "GHSA-gq5q-89c7-vhvx"
OCR = json.dumps({"architectures": ["DeepseekOCRForCausalLM"]})
TEXT = json.dumps({"architectures": ["LlamaForCausalLM"], "model_type": "llama"})
COMMIT = "a" * 40


@pytest.fixture
def hub(monkeypatch):
    """The hub is out of a test's reach, so its one route is scripted."""
    pages, asked = {}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append((self.path, self.headers["Authorization"]))
            self.send_response(200 if self.path in pages else 404)
            self.end_headers()
            self.wfile.write(pages.get(self.path, "").encode())

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        yield pages, asked
        server.shutdown()


@pytest.mark.parametrize(
    ("config", "expected"), [(OCR, "exposed"), (TEXT, "not_exposed"), ("{", "unknown")]
)
def test_config_in_the_image_decides(tmp_path, config, expected):
    image = vllm_image(tmp_path, "0.31.0", {"/models/m/config.json": config}, WorkingDir="/models")
    assert verdict(scan_one(image, "--", "m"), OCR_FLAW) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_model_dir_wins_over_the_image(tmp_path, encoding):
    (tmp_path / "config.json").write_text(OCR, encoding)
    image = vllm_image(tmp_path / "i", "0.31.0", {"/m/config.json": TEXT})
    assert verdict(scan_one(image, "--model-dir", tmp_path, "--", "/m"), OCR_FLAW) == "exposed"


def test_bad_model_dir_is_an_error(tmp_path):
    image = vllm_image(tmp_path / "i")
    assert "no such folder" in inferward("scan", image, "--model-dir", tmp_path / "x").error_line
    (tmp_path / "config.json").write_text("version https://git-lfs")
    assert "no model configuration" in inferward("scan", image, "--model-dir", tmp_path).error_line


def test_text_only_config_overrules_a_multimodal_flag(tmp_path):
    image = vllm_image(tmp_path, "0.31.0", {"/m/config.json": TEXT})
    deployment = scan_one(image, "--", "/m", "--mm-processor-cache-type=shm", "--enable-scale-out")
    assert verdict(deployment, "GHSA-6757-hggm-hp2w") == "not_exposed"


@pytest.mark.parametrize(
    ("flags", "expected"),
    [(["--hf-overrides", OCR], "exposed"), (["--config", "/mnt/c.yaml"], "unknown")],
)
def test_launch_can_override_the_config(tmp_path, flags, expected):
    image = vllm_image(tmp_path, "0.31.0", {"/m/config.json": TEXT})
    assert verdict(scan_one(image, "--", "/m", *flags), OCR_FLAW) == expected


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--env", "HF_HUB_OFFLINE=1", "--", "org/m"], "exposed"),
        (["--", "org/m", "--revision", COMMIT], "exposed"),
        (["--", "org/m"], "unknown"),
    ],
)
def test_hub_cache_in_the_image_counts_where_the_server_must_use_it(tmp_path, arguments, expected):
    cached = "/root/.cache/huggingface/hub/models--org--m"
    files = {
        f"{cached}/refs/main": COMMIT,
        f"{cached}/blobs/0f": OCR,
        f"{cached}/snapshots/{COMMIT}/config.json": Symlink("../../blobs/0f"),
    }
    assert (
        verdict(scan_one(vllm_image(tmp_path, "0.31.0", files), *arguments), OCR_FLAW) == expected
    )


def test_hub_is_asked_at_the_launchs_revision_with_the_scanners_token(tmp_path, hub, monkeypatch):
    pages, asked = hub
    pages["/org/m/resolve/main/config.json"] = TEXT
    pages["/org/m/resolve/refs%2Fpr%2F1/config.json"] = OCR
    monkeypatch.setenv("HF_TOKEN", "mine")
    launch = (vllm_image(tmp_path), "--env", "HF_TOKEN=theirs", "--", "org/m")
    assert verdict(scan_one(*launch), OCR_FLAW) == "not_exposed"
    assert verdict(scan_one(*launch, "--revision", "refs/pr/1"), OCR_FLAW) == "exposed"
    assert {token for _, token in asked} == {"Bearer mine"}


def test_model_that_the_hub_lacks_is_unknown_and_says_why(tmp_path, hub):
    deployment = scan_one(vllm_image(tmp_path), "--", "org/m")
    assert "has none at revision main" in deployment["plan"]["next_input"]["what"]


def test_path_is_never_sent_to_the_hub(tmp_path, hub):
    assert verdict(scan_one(vllm_image(tmp_path), "--", "/org/m"), OCR_FLAW) == "unknown"
    assert hub[1] == []


@pytest.mark.parametrize(
    ("files", "expected"), [({"/m/modules.json": "[]"}, "exposed"), ({}, "not_exposed")]
)
def test_modules_file_makes_a_text_model_an_embedding_server(tmp_path, files, expected):
    image = vllm_image(tmp_path, "0.31.0", {"/m/config.json": TEXT, **files})
    assert verdict(scan_one(image, "--", "/m"), "GHSA-5r3c-5x4v-8gjh") == expected


@pytest.mark.parametrize(
    "script",
    [
        "cd $PLACE; vllm serve models/m",
        "aws s3 sync s3://bucket /models; vllm serve /models/m",
        "vllm serve /models/m --config-format mistral",
    ],
)
def test_config_that_the_server_may_not_read_decides_nothing(tmp_path, script):
    image = vllm_image(tmp_path, "0.31.0", {"/models/m/config.json": TEXT}, Entrypoint=["sh", "-c"])
    assert verdict(scan_one(image, "--", script), OCR_FLAW) == "unknown"
