"""Against a loopback server with the routes and fields that `huggingface_hub` reads."""

import json
from pathlib import Path

import pytest

from inferward import net
from inferward.domain.checkup import Health
from inferward.domain.surroundings import Hosting
from inferward.inventory.hub import hub_token
from inferward.inventory.launch.invocation import HubModel
from inferward.inventory.live import hugging_face
from inferward.inventory.workloads.discovery import Discovery
from inferward.settings import Settings
from tests.support.command import inferward, scan_one, scan_report, verdict
from tests.support.images import vllm_image
from tests.support.loopback_server import Answer, serving

SHM = "GHSA-6757-hggm-hp2w"
TOKEN, COMMIT = "hf_notarealtoken", "1f" * 20
VLLM = {"url": "vllm/vllm-openai:v0.31.0", "port": 8000, "maxNumSeqs": 8, "kvCacheDtype": None}


def endpoint(name="chat", state="running", url=None, **model):
    time = "2026-11-01T10:00:00.000Z"
    return {
        "name": name,
        "type": "protected",
        "healthRoute": "/health",
        "provider": {"vendor": "aws", "region": "eu-west-1"},
        "compute": {"accelerator": "gpu", "instanceType": "nvidia-l4", "instanceSize": "x4"},
        "model": {
            "repository": "acme/chat",
            "revision": COMMIT,
            "task": "text-generation",
            "framework": "pytorch",
            "image": {"vLLM": VLLM},
            **model,
        },
        "status": {"state": state, "url": url, "createdAt": time, "updatedAt": time},
        "tags": ["team=search", "prod"],
    }


def api_of(endpoints):
    def answer(asked):
        if asked.headers.get("Authorization") != f"Bearer {TOKEN}":
            return Answer(401, b'{"error": "Invalid credentials"}')
        routes = {f"/v2/endpoint/acme/{each.get('name')}": each for each in endpoints}
        found = (routes | {"/v2/endpoint/acme": {"items": endpoints}}).get(asked.path)
        return Answer(200, json.dumps(found).encode()) if found else Answer(404, b"{}")

    return answer


@pytest.fixture
def api(monkeypatch):
    endpoints = [endpoint()]
    monkeypatch.setattr(net, "FIRST_PAUSE", 0.001)
    monkeypatch.delenv("HUGGING_FACE_HUB_TOKEN", raising=False)
    with serving(api_of(endpoints)) as server:
        monkeypatch.setenv("INFERWARD_HF_API", f"{server.url}/v2")
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        server.endpoints = endpoints
        yield server


def discover(target="hf://acme"):
    return hugging_face.discover(target, Discovery(Settings.from_environment()))


def one(api, **fields):
    api.endpoints[:] = [endpoint(**fields)]
    [workload] = discover().workloads
    return workload


def known(fields):
    return fields and [field.known for field in fields]


@pytest.mark.parametrize("target", ["hf://acme", "hf://acme/", "hf://acme/chat"])
def test_an_endpoint_is_read_with_its_model_and_hosting(api, target):
    api.endpoints[:] = [endpoint(state="scaledToZero", url="https://chat.invalid")]
    [found] = discover(target).workloads
    assert (found.id, found.name, found.engine) == ("hf/acme/chat", "acme/chat", "vllm")
    assert (found.origin.state, found.address) == ("scaledToZero", None)
    hosting = Hosting("authenticated", "aws", "eu-west-1", "https://chat.invalid")
    assert (found.surroundings.hosting, found.surroundings.gpus) == (hosting, {"nvidia-l4": "4"})
    assert found.invocation.volumes[0].model == HubModel("acme/chat", COMMIT)
    assert found.labels == {"team": "search", "prod": ""}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--mm-processor-cache-type", "lru"], "not_exposed"),
        (["--mm-processor-cache-type", "shm", "--enable-scale-out"], "exposed"),
        (None, "unknown"),
    ],
)
def test_given_flags_stand_and_the_rest_is_the_platforms(api, tmp_path, arguments, expected):
    with serving(lambda asked: Answer()) as own:
        api.endpoints[:] = [endpoint(url=own.url, args=arguments)]
        found = scan_one("hf://acme", "--image", vllm_image(tmp_path))
    assert (verdict(found, SHM), own.asked) == (expected, [])
    flags = found["launch"]["flags"]
    assert flags.items() >= {"model": "/repository", "port": 8000, "max-num-seqs": 8}.items()


@pytest.mark.parametrize(
    ("image", "engine", "arguments", "env"),
    [
        ({"vLLMNeuron": {"tensorParallelSize": 2}}, "vllm", "--tensor-parallel-size 2", {}),
        ({"tgi": None, "sGLang": {}}, "sglang", "--model-path /repository", {}),
        ({"tgi": {"quantize": "awq"}}, "tgi", "", {"MODEL_ID": "/repository", "QUANTIZE": "awq"}),
        (
            {"llamacpp": {"modelPath": "a.gguf", "embeddings": False}},
            "llama.cpp",
            "",
            {"LLAMA_ARG_MODEL": "/repository/a.gguf"},
        ),
        ({"custom": {"url": "a/b:1", "env": {"A": "1"}}}, None, "", {"A": "1"}),
        ({"tei": {"url": "a/b:1"}}, None, "", {}),
        ({"huggingface": {}}, None, "", {}),
    ],
)
def test_a_variant_gives_the_engine_and_its_settings(api, image, engine, arguments, env):
    found = one(api, image=image)
    assert found.engine == engine
    assert " ".join(known(found.invocation.arguments) or ()).endswith(arguments)
    assert {name: value.known for name, value in found.invocation.env.items()} == env
    assert bool(found.image.missing) == (found.image.reference is None)


def test_a_command_replaces_the_entry_point_and_gets_no_flags_of_ours(api):
    launch = one(api, command=["sh", "-c"], args=["vllm serve m"]).invocation
    assert (known(launch.entrypoint), known(launch.arguments)) == (["sh", "-c"], ["vllm serve m"])


def test_what_is_misshapen_is_unresolved(api):
    launch = one(api, args="--a --b", command=[["x"]], env=["A=1"]).invocation
    assert (known(launch.entrypoint), known(launch.arguments)) == ([None], [None])
    assert launch.open_variables


def test_of_a_secret_only_the_name_is_kept(api):
    found = one(api, secrets={"VLLM_API_KEY": "hunter2"})
    assert found.invocation.env["VLLM_API_KEY"].known is None
    assert "hunter2" not in repr((found, found.invocation.env))
    output = inferward("scan", "hf://acme", "--format=json")
    assert not any(secret in output.out + output.err for secret in ("hunter2", TOKEN))


@pytest.mark.parametrize(
    ("url", "state", "is_doubted"),
    [
        ("vllm/vllm-openai:v0.33.0", "running", False),
        ("ghcr.io/ggml-org/llama.cpp:server-cuda-b7880", "paused", False),
        (f"vllm/vllm-openai:latest@sha256:{'a' * 64}", "running", False),
        ("vllm/vllm-openai", "running", True),
        ("ghcr.io/ggml-org/llama.cpp:server-cuda", "running", True),
        ("vllm/vllm-openai:v0.33.0", "updateFailed", True),
    ],
)
def test_replicas_may_run_an_older_image_than_the_one_named(api, url, state, is_doubted):
    assert (
        bool(one(api, state=state, image={"vLLM": {"url": url}}).invocation.replaced) is is_doubted
    )


def test_a_broken_item_is_skipped_and_the_rest_is_read(api):
    api.endpoints += [endpoint("odd", image=[]), {}]
    report = scan_report("hf://acme")
    assert [found["name"] for found in report["deployments"]] == ["acme/chat"]
    assert {"hf://acme/odd", "hf://acme, item 3"} <= {each["target"] for each in report["skipped"]}


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Answer(401), "refused the token (status 401)"),
        (Answer(403), "may not read the endpoints of acme"),
        (Answer(404), "no namespace acme"),
        (Answer(503), "status 503"),
        (Answer(body=b"<html>Sign in</html>"), "a web page"),
        (Answer(body=b'{"items": [{"na'), "a broken reply"),
        (Answer(body=b'{"items": null}'), "a broken reply"),
        (Answer(body=b'{"items": []}', cut=5), "broke"),
    ],
)
def test_a_failure_is_one_line_for_a_scan_and_for_a_check(api, answer, cause):
    api.answer = lambda asked: answer
    assert cause in inferward("scan", "hf://acme").error_line
    [checkup] = hugging_face.check("hf://acme", Discovery(Settings.from_environment()))
    assert (checkup.health, cause in checkup.detail) == (Health.FAILED, True)


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("hf://", "hf://NAMESPACE"),
        ("hf://a/../b", "hf://NAMESPACE"),
        ("hf://acme/x", "no endpoint x"),
    ],
)
def test_a_wrong_target_is_named(api, target, cause):
    assert cause in inferward("scan", target).error_line


def test_without_a_token_nothing_is_asked(api, monkeypatch):
    monkeypatch.delenv("HF_TOKEN")
    assert ("HF_TOKEN" in inferward("scan", "hf://acme").error_line, api.asked) == (True, [])


def test_the_token_goes_to_no_other_host(api, monkeypatch):
    with serving(lambda asked: Answer(body=b'{"items": []}')) as other:
        monkeypatch.setenv("HF_INFERENCE_ENDPOINT", other.url)
        api.answer = lambda asked: Answer(302, headers={"Location": other.url})
        discover()
    assert [asked.headers.get("Authorization") for asked in other.asked] == [None]


def test_the_token_is_looked_for_in_huggingface_hubs_order(tmp_path, monkeypatch):
    files = {"HF_TOKEN_PATH": "", "HF_HOME": "token", "XDG_CACHE_HOME": "huggingface/token"}
    order = ["HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", *files]
    for name in order:
        monkeypatch.setenv(name, str(tmp_path / name) if name in files else name)
    written = {name: tmp_path / name / below for name, below in files.items()}
    for name, file in (written | {"home": Path.home() / ".cache/huggingface/token"}).items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{name}\r\n")
    found = []
    for name in order:
        found.append(hub_token())
        monkeypatch.delenv(name)
    assert [*found, hub_token()] == [*order, "home"]
