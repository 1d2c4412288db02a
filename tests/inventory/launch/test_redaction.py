"""Secrets reach no output and no cache."""

import json
import os
import zlib
from pathlib import Path

import pytest

from inferward.inventory.launch.redaction import Redactor
from tests.support.command import inferward, scan_one
from tests.support.images import vllm_image

SECRET = "Zq8vLx41pW"


def everything_written(image, *arguments):
    results = [
        inferward("scan", image, *options, *arguments)
        for options in (["--all"], ["--format", "json"], ["--format", "json"])
    ]
    assert {result.status for result in results} == {0}
    assert results[1] == results[2], "a warm scan differs from a cold one"
    cache = [path for path in Path(os.environ["INFERWARD_HOME"]).rglob("*") if path.is_file()]
    assert cache
    stored = [zlib.decompress(path.read_bytes()).decode() for path in cache]
    return "".join([*stored, *(result.out + result.err for result in results)])


@pytest.mark.parametrize(
    "arguments",
    [
        ["--", "m", "--api-key", SECRET],
        ["--", "m", f"--api_key={SECRET}"],
        ["--", "m", "--api-key", "first", SECRET],
        ["--", "m", "--api-ke", SECRET],
        ["--", "m", "--hf-token", SECRET],
        ["--", "m", "--vendor-secret", SECRET],
        ["--", f"m --api-key {SECRET}"],
        ["--", "m", f"--api-key {SECRET}"],
        ["--", f"https://user:{SECRET}@example.com/m"],
        ["--", "m", "--config", f"https://example.com/c.yaml?sig={SECRET}"],
        ["--", "m", "--otlp-traces-endpoint", f"grpc://u:{SECRET}@collector:4317"],
        ["--", "m", "--kv-transfer-config", json.dumps({"extra": {"redis_password": SECRET}})],
        ["--", "m", "--model-loader-extra-config.access_key", SECRET],
        ["--", "m", "--vendor-config", f"{{'apiKey': '{SECRET}'"],
        ["--env", f"HF_TOKEN={SECRET}", "--", "m"],
        ["--", "m", "--additional-config", json.dumps({"api_keys": {"alice": SECRET}})],
        ["--", f"https://me@example.com:{SECRET}@example.com/m"],
        ["--env", f"ARGS=--api-key=a,{SECRET}", "--env", f'LIST=["--api-key","{SECRET}2"]'],
        ["--env", f"A=Authorization: Token {SECRET}", "--env", f"B=password=a&{SECRET}2"],
        *(["--env", f"{name}={SECRET}"] for name in ("TS_AUTHKEY", "VAULT_SECRET_ID", "DB_PW")),
        ["--entrypoint=sh", "--", "-c", f"export K={SECRET}; hf login --token $K; vllm serve m"],
        ["--env", f"AWS_SECRET_ACCESS_KEY={SECRET}"],
        ["--env", f"PGPASSWORD={SECRET}", "--", "m"],
        ["--env", f"API_KEY_PROD={SECRET}", "--", "m"],
        ["--env", f"REDIS_URL=redis://:{SECRET}@cache", "--", "m"],
        ["--env", f"EXTRA=--x 1 --api-key {SECRET}", "--", "m"],
        ["--env", f"OTEL_EXPORTER_OTLP_HEADERS=x-team={SECRET}", "--", "m"],
        ["--env", f"PLAIN=hf_{SECRET * 3}", "--", "m"],
        ["--env", f"K={SECRET}", "--entrypoint", "sh", "--", "-c", "vllm serve m --api-key $K"],
        ["--entrypoint", "sh", "--", "-c", f"A={SECRET} /mnt/x.sh --token {SECRET}; vllm serve m"],
    ],
)
def test_secret_in_the_launch_is_written_nowhere(tmp_path, arguments):
    assert SECRET not in everything_written(vllm_image(tmp_path), *arguments)


def test_secret_in_the_image_is_written_nowhere(tmp_path):
    files = {
        "/start.sh": f"#!/bin/sh\nK={SECRET}1\ncurl -u me:{SECRET}2 x\n"
        "exec vllm serve /model --config /c.yaml --hf-token $K",
        "/c.yaml": f"api-key: [{SECRET}3, -{SECRET}8]\n",
        "/usr/bin/tool": f"#!/usr/bin/env -S TOKEN={SECRET}4 sh\n",
        "/root/.docker/config.json": json.dumps({"auths": {"r": {"auth": f"{SECRET}5"}}}),
        "/model/config.json": json.dumps({"model_type": "x", "use_auth_token": f"{SECRET}6"}),
    }
    options = {"Entrypoint": ["/start.sh"], "Env": [f"VLLM_API_KEY={SECRET}7"]}
    written = everything_written(vllm_image(tmp_path, "0.31.0", files, **options), "--")
    assert SECRET not in written
    assert '"api-key": ["<redacted>"' in written


def test_report_shows_that_a_secret_is_set(tmp_path):
    launch = scan_one(vllm_image(tmp_path), "-e", "HF_TOKEN=x", "--", "m", "--hf-token=y")["launch"]
    assert (launch["env"]["HF_TOKEN"], launch["flags"]["hf-token"]) == ("<redacted>",) * 2


def test_password_in_a_target_is_not_repeated():
    assert SECRET not in inferward("scan", f"me:{SECRET}@example.com/image").error_line


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("max-num-batched-tokens", 8192),
        ("tokenizer", "org/name"),
        ("tokens-only", True),
        ("long-prefill-token-threshold", 10),
        ("TOKENIZERS_PARALLELISM", "false"),
        ("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1"),
        ("ssl-keyfile", "/tls/key.pem"),
        ("api-key-file", "/run/keys"),
        ("VLLM_API_KEY", ""),
        ("image", "registry.example:5000/a@sha256:" + "0" * 64),
        ("NVIDIA_REQUIRE_CUDA", "cuda>=12.8 brand=tesla,driver>=470"),
    ],
)
def test_ordinary_setting_is_left_as_it_is(name, value):
    assert Redactor().value(name, value) == value
