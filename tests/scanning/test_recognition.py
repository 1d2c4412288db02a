"""Spellings of public definitions, read without their images."""

import pytest
import yaml

from tests.support.chat_deployment import deployment, variables, write_manifests
from tests.support.command import scan_report

SGLANG = "lmsysorg/sglang:v0.5.5"
POD_IP = [{"name": "IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}}]


def sh(script):
    return {"command": ["sh", "-c", script]}


def custom(api_version, kind, **spec):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": "chat"}, "spec": spec}


def engines(report):
    return [each["engine"] for each in report["deployments"]]


def only_launch(report):
    [found] = report["deployments"]
    return found["launch"]


@pytest.fixture
def scan(tmp_path):
    return lambda *objects: scan_report(write_manifests(tmp_path / "all.yaml", *objects))


@pytest.fixture
def scan_unit(tmp_path):
    def run(command, name="chat", description=""):
        unit = tmp_path / f"{name}.service"
        unit.write_text(f"[Unit]\nDescription={description}\n[Service]\nExecStart={command}\n")
        return scan_report(unit)

    return run


@pytest.mark.parametrize(
    ("engine", "container"),
    [
        ("sglang", {"image": SGLANG, "command": ["python", "-m", "sglang_router.launch_server"]}),
        ("sglang", {"image": SGLANG, **sh("python -m dynamo.frontend --dyn-chat-processor x")}),
        ("llama.cpp", {"image": "acme/a", **sh("nohup llama serve -hf a/b")}),
        ("llama.cpp", {"image": "acme/a", "command": ["/llama.cpp/server", "-m", "m"]}),
        ("llama.cpp", {"image": "ghcr.io/mostlygeek/llama-swap:cuda"}),
        ("tgi", {"image": "acme/pytorch-tgi-inference:2"}),
        ("vllm", {"image": "acme/my-vllm:1", "env": variables(VLLM_USE_V1="1")}),
        ("vllm", {"image": "acme/train:vllm1", "command": ["ray", "start", "--head"]}),
        (None, {"image": SGLANG, "command": ["python", "-m", "sglang_router.launch_router"]}),
        (None, {"image": SGLANG, "command": ["python", "-m", "dynamo.frontend"]}),
        (None, {"image": SGLANG, "command": ["mooncake_master"]}),
        ("vllm", sh('python -c "print(1); $CODE"')),
        ("vllm", sh("python -c \"import os; os.system('$CODE')\"")),
        (None, sh("python -c \"from huggingface_hub import *; snapshot_download('$MODEL')\"")),
        (None, {"command": ["lmcache_server", "0.0.0.0", "80"]}),
        (None, {"image": "acme/hf-text-embeddings-inference", "env": variables(NUM_SHARD="1")}),
        (None, {"image": "ghcr.io/vllm-project/guidellm:v1", "args": ["run", "--model", "m"]}),
        (None, {"image": "nvcr.io/nvidia/tritonserver:25.01-py3-sdk"}),
        (None, {"image": "acme/a", "env": variables(VLLM_USE_V1="1")}),
        (None, {"image": "acme/a", **sh("echo waiting for the vllm server; python app.py")}),
        (None, {"image": "acme/a", "command": ["llama", "stack", "run"]}),
    ],
)
def test_a_server_is_told_from_what_stands_beside_it(scan, engine, container):
    assert engines(scan(deployment(**container))) == ([engine] if engine else [])


def test_a_model_may_be_called_llama(scan):
    assert only_launch(scan(deployment(args=["llama", "--port=1"])))["flags"]["model"] == "llama"


@pytest.mark.parametrize(("tag", "warned"), [("main", False), ("v0.6.5", False), ("ollama", True)])
def test_open_webui_is_passed_over_quietly_unless_it_bundles_ollama(scan, tag, warned):
    report = scan(deployment(image=f"ghcr.io/open-webui/open-webui:{tag}"))
    assert bool(report["passed_over"]) == warned


@pytest.mark.parametrize(
    ("engine", "command", "name", "description"),
    [
        ("llama.cpp", "/opt/start.sh", "chat", "llama.cpp inference server"),
        ("llama.cpp", "/opt/llama-server-vulkan -m m", "chat", ""),
        ("llama.cpp", "/opt/my-sglang --ctx-size 1", "chat", ""),
        ("llama.cpp", "/usr/bin/llama serve -hf a/b", "chat", ""),
        (None, "/opt/start.sh", "chat", "Summaries of my mail with llama.cpp"),
        (None, "/opt/start.sh", "chat", "Proxy for the vLLM server"),
        (None, "/opt/start.sh", "vllm-watchdog", ""),
        (None, "/usr/bin/ramalama serve a", "chat", ""),
    ],
)
def test_a_unit_that_may_serve_is_listed_or_named(scan_unit, engine, command, name, description):
    report = scan_unit(command, name, description)
    assert engines(report) == ([engine] if engine else [])
    assert [each["is_sure"] for each in report["passed_over"]] == ([] if engine else [False])


def test_a_server_behind_an_unknown_wrapper_shows_its_own_flags_in_doubt(scan_unit):
    launch = only_launch(scan_unit("/usr/bin/screen -DmS vllm vllm serve m --port 1"))
    assert launch["flags"] == {"model": "m", "port": 1}
    assert (launch["doubted_flags"], launch["may_have_more_flags"]) == (["model", "port"], True)


@pytest.mark.parametrize(
    ("engine", "build"),
    [
        ("vllm", "./services/vllm"),
        ("vllm", {"context": ".", "dockerfile": "Dockerfile.vllm"}),
        ("vllm", {"dockerfile_inline": "FROM vllm/vllm-openai:v0.9.0\nRUN true"}),
        ("vllm", {"context": ".", "args": {"BASE_IMAGE": "vllm/vllm-openai:v0.9.0"}}),
        ("llama.cpp", {"context": "https://git.example/ggml/llama.cpp.git"}),
        (None, "./vllm-proxy"),
        (None, {"context": ".", "args": {"BACKEND": "vllm"}}),
    ],
)
def test_a_compose_service_is_told_by_what_it_is_built_from(tmp_path, engine, build):
    file = tmp_path / "compose.yaml"
    file.write_text(yaml.safe_dump({"services": {"chat": {"build": build}}}))
    assert engines(scan_report(file)) == ([engine] if engine else [])


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("'$(IP)'", "$IP"),
        ("$'a$(IP)'", "a$IP"),
        ("\\$(IP)", "$IP"),
        ("<your-host>", "<your-host>"),
    ],
)
def test_what_is_filled_into_a_script_stays_unresolved_in_any_quotes(scan, written, shown):
    script = f"vllm serve m --host {written} --trust-remote-code --root-path '<a>'"
    launch = only_launch(scan(deployment(**sh(script), env=POD_IP)))
    assert launch["doubted_flags"] == ["host"]
    assert launch["flags"]["host"].replace("(", "").replace(")", "") == shown
    assert (launch["flags"]["trust-remote-code"], launch["flags"]["root-path"]) == (True, "<a>")


def test_a_blank_at_the_end_of_a_line_does_not_lose_the_script(scan):
    launch = only_launch(scan(deployment(**sh("export KEY=<key>\nvllm serve m --port <port>\n"))))
    assert (launch["flags"]["model"], launch["doubted_flags"]) == ("m", ["port"])


def test_blanks_in_a_manifest_are_unresolved(scan):
    arguments = ["--model", "<model>", "--host=<host>", "--chat-template", "<s>hello</s>"]
    report = scan(deployment(image="<your-vllm-image>", args=arguments))
    assert only_launch(report)["doubted_flags"] == ["host", "model"]
    assert report["skipped"] == []


def test_an_unresolved_address_leaves_sglangs_other_flags_known(scan):
    command = ["python", "-m", "sglang.launch_server", "--trust-remote-code", "--host", "$(IP)"]
    launch = only_launch(scan(deployment(image=SGLANG, command=command, env=POD_IP)))
    assert (launch["doubted_flags"], launch["may_have_more_flags"]) == (["host"], False)


def pod(**container):
    return {"spec": {"containers": [{"name": "main", **container}]}}


def test_a_role_is_its_shared_template_with_its_patches(scan):
    serving = pod(command=["vllm", "serve", "m"])
    roles = [
        {"name": "idle", "templateRef": {"name": "base"}, "templatePatch": pod(**sh("sleep 1d"))},
        {"name": "one", "standalonePattern": {"templateRef": {"name": "base", "patch": serving}}},
        {
            "name": "two",
            "leaderWorkerPattern": {
                "templateRef": {"name": "base", "patch": serving},
                "workerTemplatePatch": pod(args=["--headless"]),
            },
        },
    ]
    shared = [{"name": "base", "template": pod(image="vllm/vllm-openai:v0.9.0")}]
    group = custom("workloads.x-k8s.io/v1", "RoleBasedGroup", roleTemplates=shared, roles=roles)
    found = scan(group)["deployments"]
    assert {each["image"]["reference"] for each in found} == {"vllm/vllm-openai:v0.9.0"}
    assert {each["id"].split("/")[4]: "headless" in each["launch"]["flags"] for each in found} == {
        "one": False,
        "two.leader": False,
        "two.worker": True,
    }


def test_a_release_of_the_application_chart_is_read_and_left_open(scan):
    app = {
        "image": {"repository": "ghcr.io/ggml-org/llama.cpp", "tag": "server-b7000"},
        "args": ["--port", 80, "--alias", "$(NAME)"],
        "env": {"LLAMA_ARG_MODEL": "/m.gguf", "NAME": {"secretKeyRef": {"name": "s", "key": "k"}}},
    }
    persistence = {
        "models": {"existingClaim": "models"},
        "code": {"type": "configMap", "advancedMounts": {"chat": {"app": [{"path": "/scripts"}]}}},
        "other": {"advancedMounts": {"chat": {"sidecar": [{"path": "/other"}]}}},
    }
    values = {"controllers": {"chat": {"containers": {"app": app}}}, "persistence": persistence}
    [found] = scan(custom("helm.toolkit.fluxcd.io/v2", "HelmRelease", values=values))["deployments"]
    launch = found["launch"]
    assert found["image"]["reference"] == "ghcr.io/ggml-org/llama.cpp:server-b7000"
    assert (launch["flags"]["port"], launch["flags"]["model"]) == (80, "/m.gguf")
    assert "alias" in launch["doubted_flags"]
    assert launch["may_have_more_flags"]
    assert [each["target"] for each in found["surroundings"]["mounts"]] == ["/models", "/scripts"]


def test_an_llmkube_service_shows_its_extra_arguments_and_is_left_open(scan):
    service = custom("inference.llmkube.dev/v1", "InferenceService", extraArgs=["--jinja"])
    report = scan(service)
    launch = only_launch(report)
    assert engines(report) == ["llama.cpp"]
    assert (launch["flags"], launch["may_have_more_flags"]) == ({"jinja": True}, True)


@pytest.mark.parametrize(("kind", "listed"), [("Proxy", ["litellm"]), ("ImagePullJob", [])])
def test_an_operators_object_is_told_by_its_image(scan, kind, listed):
    report = scan(custom("acme.example/v1", kind, image="ghcr.io/berriai/litellm:v1.80.0"))
    assert engines(report) == listed
    assert all(each["launch"]["may_have_more_flags"] for each in report["deployments"])


def test_dynamos_front_end_is_no_server_though_it_has_the_workers_image(scan):
    main = {"extraPodSpec": {"mainContainer": {"image": "acme/vllm-runtime:1"}}}
    services = {kind: {"componentType": kind, **main} for kind in ("frontend", "worker")}
    report = scan(custom("nvidia.com/v1alpha1", "DynamoGraphDeployment", services=services))
    [found], [passed] = report["deployments"], report["passed_over"]
    assert ("worker" in found["id"], "frontend" in passed["id"]) == (True, True)
