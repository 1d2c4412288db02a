"""Which containers are servers, and which images are read for them."""

import json
import re
import zlib

import pytest

from tests.support.chat_deployment import (
    RISKY,
    SHM,
    config_map,
    deployment,
    mounting,
    variables,
    write_manifests,
)
from tests.support.command import inferward, scan_one, scan_report, verdict, versions
from tests.support.images import package, python, vllm_image, write_layout
from tests.support.manifests import running_pod
from tests.support.registries import push

GPU = {"resources": {"limits": {"nvidia.com/gpu": 1}}}


def sh(script):
    return {"command": ["sh", "-c", script]}


@pytest.fixture
def pushed(registry, tmp_path):
    def to(name, layout):
        reference = f"{registry[0]}/{tmp_path.name.lower().replace('_', '')}/{name}"
        push(layout, reference)
        return reference

    return to


@pytest.fixture
def scan(tmp_path):
    return lambda *objects, options=(): scan_report(
        write_manifests(tmp_path / "all.yaml", *objects), *options
    )


@pytest.mark.parametrize(
    ("engine", "container"),
    [
        ("vllm", {"image": "registry.test/ai/vllm-gaudi:1"}),
        ("vllm", {"image": "acme/chat:1", "args": ["--max-model-len=9"]}),
        ("vllm", {"image": "acme/my-vllm:1", **GPU}),
        ("vllm", {"image": "ubuntu", **sh("pip install vllm; $HOME/.local/bin/vllm serve m")}),
        ("vllm", {"image": "acme/a", "command": ["python", "/v/bin/vllm", "serve", "m"]}),
        ("vllm", {"image": "acme/a", "command": ["su", "app", "-c", "vllm serve m"]}),
        ("vllm", {"command": ["/opt/start.sh"]}),
        ("vllm", {"args": ["/models/test"]}),
        ("vllm", sh("python3 -c 'from ours.llm import start; start()'")),
        ("vllm", sh("python3 -c 'import os, ours as o; o.start()'")),
        ("vllm", sh("python3 -c 'import subprocess; subprocess.run(input())'")),
        ("vllm", sh("find /models -exec vllm serve {} +")),
        ("vllm", {"command": ["bash", "/s/ray_init.sh"], **mounting("/s")}),
        ("vllm", {"command": ["ray", "start", "--head", "--block"]}),
        ("vllm", sh("python3 -c 'from vllm import LLM'")),
        ("llama.cpp", {"image": "acme/a", "args": ["-m", "/m/a.gguf"]}),
        ("llama.cpp", {"image": "acme/a", "env": variables(LLAMA_ARG_PORT="1")}),
        ("sglang", {"image": "acme/a", "command": ["python3", "-m", "sglang.launch_server"]}),
        ("triton", {"image": "nvcr.io/nvidia/tritonserver:25.01-vllm-python-py3"}),
        ("litellm", {"image": "ghcr.io/berriai/litellm-database:main"}),
        (None, {"command": ["sleep", "infinity"]}),
        (None, {"command": ["vllm", "bench", "serve", "--model", "m"]}),
        (None, sh("ray start --address=head:6379 --block")),
        (None, sh("hf download a/b && python3 -c 'import os; print(os.listdir())'")),
        (None, {"image": "ollama/ollama", "args": ["pull", "qwen3"]}),
        (None, {"image": "acme/vllm-router:1", "args": ["--port", "1"]}),
        (None, {"image": "ghcr.io/llm-d/llm-d-inference-sim:v1", "args": ["--model", "m"]}),
        (None, {"image": "ghcr.io/open-webui/open-webui:ollama"}),
        (None, {"image": "acme/llm-vllm:1", "env": variables(VLLM_URL="http://a")}),
        (
            None,
            {"image": "ghcr.io/huggingface/text-embeddings-inference", "args": ["--model-id=a"]},
        ),
    ],
)
def test_without_its_image_a_server_is_told_by_its_definition(scan, engine, container):
    found = scan(deployment(**container))["deployments"]
    assert [each["engine"] for each in found] == ([engine] if engine else [])
    assert all(versions(each, engine) == [None] for each in found)


def test_what_is_not_listed_is_accounted_for(scan):
    report = scan(
        deployment("idle", command=["sleep", "1d"]),
        deployment("custom", image="acme/custom:1"),
        deployment("proxy", image="nginx:1"),
    )
    passed = {each["id"].split("/")[3]: each["is_sure"] for each in report["passed_over"]}
    assert passed == {"idle": True, "custom": False}
    assert "No inference server was found" in report["warnings"][0]
    assert (
        "Cannot tell all that runs in manifest/inference/Deployment/custom" in report["warnings"][1]
    )


@pytest.mark.parametrize(
    ("command", "is_unsure"),
    [
        ("/usr/sbin/sshd -D", False),
        ("/usr/bin/python3 /srv/a.py", True),
        ("/opt/a/run", True),
        ("/usr/bin/make run", True),
    ],
)
def test_a_unit_is_doubted_unless_it_runs_one_of_the_systems_programs(tmp_path, command, is_unsure):
    (tmp_path / "a.service").write_text(f"[Service]\nExecStart={command}\n")
    report = scan_report(tmp_path / "a.service")
    assert (report["deployments"], bool(report["passed_over"])) == ([], is_unsure)


def test_flags_that_an_unread_wrapper_is_given_are_shown_and_clear_nothing(run_in):
    found = run_in(command=["/start.sh"], args=["--model", "m", "--mm-processor-cache-type=lru"])
    assert found["launch"]["flags"] == {"model": "m", "mm-processor-cache-type": "lru"}
    assert (found["launch"]["program"], verdict(found, SHM)) == (None, "unknown")


def test_tgi_takes_flags_from_variables_unless_they_are_given(scan):
    tgi = {"image": "ghcr.io/huggingface/text-generation-inference:3.0", "args": ["--port=1"]}
    [found] = scan(deployment(**tgi, env=variables(PORT="2", NUM_SHARD="4")))["deployments"]
    assert found["launch"]["flags"] == {"port": 1, "num-shard": 4}


def test_a_server_behind_a_plain_name_is_found_by_its_images_content(scan, pushed, tmp_path):
    script = {"/start": f"#!/bin/sh\nexec vllm serve {' '.join(RISKY)}\n"}
    server = pushed("a:1", vllm_image(tmp_path / "a", "0.31.0", script, Entrypoint=["/start"]))
    client = write_layout(tmp_path / "b", python(), package("litellm", "1.80.0"), Cmd=["python3"])
    report = scan(deployment(image=server), deployment("app", image=pushed("vllm:1", client)))
    [found] = report["deployments"]
    assert (found["name"], verdict(found, SHM)) == ("inference/chat", "exposed")
    assert found["surroundings"]["privileges"]["user"] == "root"
    assert report["passed_over"] == report["skipped"] == []


@pytest.mark.parametrize(
    ("command", "engine"),
    [
        ("uvx vllm@0.31.0 serve /model", "vllm"),
        ("bash /volume/start-vllm.sh", "vllm"),
        ("/volume/bin/serve -m a.gguf", "llama.cpp"),
        ("bash /volume/start.sh", None),
    ],
)
def test_code_from_outside_a_plain_image_is_listed_or_doubted(
    scan, pushed, tmp_path, command, engine
):
    image = pushed("python:3", write_layout(tmp_path / "a", python()))
    report = scan(deployment(image=image, command=command.split()))
    assert [each["engine"] for each in report["deployments"]] == ([engine] if engine else [])
    assert [each["is_sure"] for each in report["passed_over"]] == ([] if engine else [False])


def test_a_digest_is_also_looked_for_in_the_repository_that_the_pod_names(scan, pushed, tmp_path):
    image = pushed("chat:1", layout := vllm_image(tmp_path / "a"))
    digest = json.loads((layout / "index.json").read_text())["manifests"][0]["digest"]
    pod = running_pod("a", image=image, image_id=f"mirror.test/chat@{digest}")
    assert versions(scan(pod)["deployments"][0], "vllm") == ["0.31.0"]


def test_a_variable_that_nothing_sets_is_empty_only_in_a_running_pod(scan, tmp_path):
    launch, options = (
        sh(f"vllm serve {' '.join(RISKY)} $EXTRA"),
        ("--image", vllm_image(tmp_path / "i")),
    )
    found = scan(running_pod("a", **launch), deployment(**launch), options=options)["deployments"]
    assert [verdict(each, SHM) for each in found] == ["exposed", "unknown"]


@pytest.mark.parametrize(
    ("terms", "platform"), [(["arm64"], "linux/arm64"), (["arm64", "amd64"], None)]
)
def test_a_required_affinity_names_the_platform(scan, terms, platform):
    each = [
        {"matchExpressions": [{"key": "kubernetes.io/arch", "operator": "In", "values": [t]}]}
        for t in terms
    ]
    chat = deployment()
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": each}}
    chat["spec"]["template"]["spec"]["affinity"] = {"nodeAffinity": required}
    assert scan(chat)["deployments"][0]["image"]["platform"] == platform


def test_idle_arguments_do_not_spare_an_image_whose_entry_point_serves(scan, pushed, tmp_path):
    script = {"/start": '#!/bin/sh\nvllm serve /model &\nexec "$@"\n'}
    image = pushed("vllm:1", vllm_image(tmp_path / "a", "0.31.0", script, Entrypoint=["/start"]))
    [found] = scan(deployment(image=image, args=["sleep", "infinity"]))["deployments"]
    assert found["launch"]["flags"] == {"model": "/model"}


def test_an_image_is_read_once_for_all_its_launches(scan, pushed, registry, tmp_path):
    image = pushed("once:1", vllm_image(tmp_path / "a", "0.31.0", {"/own": tmp_path.name}))
    launches = [RISKY, ["/model"], RISKY]
    report = scan(*(deployment(f"s{n}", image=image, args=a) for n, a in enumerate(launches)))
    assert [verdict(d, SHM) for d in report["deployments"]] == ["exposed", "not_exposed", "exposed"]
    log = (registry[1] / "log").read_text()
    asked = re.findall(r'"GET (\S+/once/\S+) HTTP/1.1" 200 \d+ "" "inferward"', log)
    assert len(asked) == len(set(asked)) == 5


def test_an_unreadable_image_leaves_its_server_listed_and_the_rest_scanned(scan, pushed, tmp_path):
    good = pushed("good:1", vllm_image(tmp_path / "a"))
    absent = good.replace("good:1", "absent:1")
    report = scan(
        deployment("a", image=absent, args=RISKY), deployment("b", image=good, args=RISKY)
    )
    assert [verdict(d, SHM) for d in report["deployments"]] == ["unknown", "exposed"]
    assert [(s["target"], "has no tag" in s["reason"]) for s in report["skipped"]] == [
        (absent, True)
    ]


def test_a_folder_called_like_the_image_is_not_read_for_it(scan, tmp_path, monkeypatch):
    vllm_image(tmp_path / "vllm", "0.35.0")
    monkeypatch.chdir(tmp_path)
    assert versions(scan(deployment(image="vllm"))["deployments"][0], "vllm") == [None]


@pytest.mark.parametrize(
    ("name", "held", "tagged"),
    [
        ("vllm-openai:v0.32.0", "0.31.0", "0.32.0"),
        ("chat:0.32.0-cu130", "0.31.0", "0.32.0"),
        ("chat:rocm7.0.0_vllm_0.32.0_1", "0.31.0+rocm7", "0.32.0"),
        ("vllm:v0.32.0", "0.32.0rc2.dev45+gabcdef0", "0.32.0"),
        ("vllm-openai:v0.31.0-cu130", "0.31.0+cu130", None),
        ("vllm:0.31", "0.31.0", None),
        ("vllm:26.02-py3", "0.31.0", None),
        ("chat:1.4.0", "0.31.0", None),
        ("chat:0.30.0", "0.31.0+rhai5", None),
    ],
)
def test_a_tag_that_names_another_version_is_reported(scan, pushed, tmp_path, name, held, tagged):
    report = scan(deployment(image=pushed(name, vllm_image(tmp_path / "a", held))))
    drift = report["deployments"][0]["drift"]
    assert (drift and drift["tagged"]) == tagged
    assert any(f"says {tagged}, but" in warning for warning in report["warnings"]) == bool(tagged)


def test_the_candidate_is_read_for_servers_of_its_engine_alone(scan, tmp_path):
    candidate = vllm_image(tmp_path / "rc", "0.32.0", package("litellm", "1.100.4"))
    sidecars = [{"name": "proxy", "image": "nginx"}, {"name": "agent", "image": "acme/agent"}]
    report = scan(
        deployment(args=RISKY, beside=sidecars),
        deployment("gateway", image="ghcr.io/berriai/litellm:main"),
        options=("--image", candidate),
    )
    chat, gateway = report["deployments"]
    assert (chat["image"]["reference"], versions(chat, "vllm")) == (str(candidate), ["0.32.0"])
    assert versions(gateway, "litellm") == [None]
    assert any("keeps its own image" in warning for warning in report["warnings"])


def test_a_sidecars_image_is_asked_for_once_beside_a_candidate(scan, pushed, registry, tmp_path):
    agent = {"name": "agent", "image": pushed("agent:1", write_layout(tmp_path / "a", python()))}
    scan(deployment(beside=[agent]), options=("--image", vllm_image(tmp_path / "rc")))
    log = (registry[1] / "log").read_text()
    assert len(re.findall(r'"GET \S+/agent/manifests/1 HTTP/1.1" 200 \d+ "" "inferward"', log)) == 1


def test_the_candidate_goes_to_a_lone_container_that_names_no_engine(scan, tmp_path):
    options = ("--image", vllm_image(tmp_path / "rc"))
    [found] = scan(deployment(image="acme/chat", args=["/m"]), options=options)["deployments"]
    assert found["launch"]["flags"] == {"model": "/m"}


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        ("ollama/ollama", ["--image", "RC"], "does not hold their engine (Ollama)"),
        ("ollama/ollama", ["--image", "vllm/vllm-openai:rc"], "does not hold their engine"),
        ("vllm/vllm-openai", ["--image", ""], "--image is empty"),
        ("nginx", ["--image", "RC"], "none was recognised"),
        ("vllm/vllm-openai", ["--image", "./absent"], "--image ./absent: there is no such file"),
        ("vllm/vllm-openai", ["RC", "--image", "RC"], "--image goes with a definition"),
        ("vllm/vllm-openai", ["--", "/model"], "go with an image"),
    ],
)
def test_options_that_cannot_apply_are_refused(tmp_path, image, options, message):
    manifest = write_manifests(tmp_path / "a.yaml", deployment(image=image))
    words = [vllm_image(tmp_path / "rc") if word == "RC" else word for word in options]
    assert message in inferward("scan", manifest, *words).error_line


def test_a_candidate_that_starts_no_server_is_refused(tmp_path):
    idle = vllm_image(tmp_path / "rc", Entrypoint=["sleep", "1d"])
    manifest = write_manifests(tmp_path / "a.yaml", deployment())
    assert "starts no server" in inferward("scan", manifest, "--image", idle).error_line


def test_a_variable_that_is_filled_into_the_command_cannot_be_changed_afterwards(run_in):
    launch = {"args": [*RISKY, "--mm-processor-cache-type=$(CACHE)"], "env": variables(CACHE="lru")}
    assert verdict(run_in(**launch, options=("--env", "OTHER=1")), SHM) == "not_exposed"
    assert verdict(run_in(**launch, options=("--env", "CACHE=shm")), SHM) == "unknown"


@pytest.mark.parametrize("paths", [("/a", "/b"), ("/mnt/models", "/mnt/models")])
def test_one_model_folder_is_not_taken_for_several_models(tmp_path, paths):
    (tmp_path / "config.json").write_text('{"architectures": ["LlamaForCausalLM"]}')
    two = [
        deployment(
            name, args=[path], **mounting(path, {"persistentVolumeClaim": {"claimName": name}})
        )
        for name, path in zip("ab", paths, strict=True)
    ]
    manifest = write_manifests(tmp_path / "a.yaml", *two)
    assert "use --facts" in inferward("scan", manifest, "--model-dir", tmp_path).error_line


def test_owner_and_environment_follow_the_configured_labels(scan, monkeypatch):
    chat = deployment(labels={"team": "search", "env": "prod", "acme.test/squad": "blue"})
    [usual] = scan(chat)["deployments"]
    monkeypatch.setenv("INFERWARD_OWNER_LABELS", "absent, acme.test/squad, team")
    [chosen] = scan(chat)["deployments"]
    assert (usual["owner"], usual["environment"], chosen["owner"]) == ("search", "prod", "blue")


def test_no_secret_of_a_definition_reaches_the_report_or_the_cache(run_in, tmp_path, monkeypatch):
    monkeypatch.setenv("INFERWARD_HOME", str(tmp_path / "home"))
    check = {"exec": {"command": ["curl", "-H", "X-Pass s3cr3t-value", "localhost"]}}
    found = run_in(
        files={"/start": '#!/bin/sh\nexec vllm serve /m --served-model-name "$API_KEY"\n'},
        command=["/start"],
        env=variables(API_KEY="s3cr3t-value"),
        livenessProbe=check,
    )
    assert "localhost" in found["surroundings"]["health_checks"][0]["target"]
    assert "s3cr3t" not in json.dumps(found)
    [launch] = (tmp_path / "home/cache/launches").iterdir()
    assert b"s3cr3t" not in zlib.decompress(launch.read_bytes())


def test_a_health_check_does_not_show_the_key_of_a_mounted_file(run_in):
    found = run_in(
        config_map("c", {"a.yaml": "api-key: s3cr3t-value\n"}),
        args=["/m", "--config", "/etc/v/a.yaml"],
        livenessProbe={"exec": {"command": ["check", "s3cr3t-value", "--user", "me:s3cr3t-word"]}},
        **mounting("/etc/v", {"configMap": {"name": "c"}}),
    )
    assert "s3cr3t" not in json.dumps(found)


def test_each_flag_has_the_line_that_sets_it(tmp_path):
    (tmp_path / "a.yaml").write_text(
        "kind: Pod\napiVersion: v1\nmetadata: {name: a}\nspec:\n  containers:\n"
        "  - name: a\n    image: vllm/vllm-openai\n    command: [sh, -c]\n    args:\n    - >\n"
        "      vllm serve /model\n      -tp 2 --port 1\n      --trust_remote\n      --port 2\n"
    )
    places = scan_one(tmp_path / "a.yaml")["places"]
    lines = {name: place["line"] for name, place in places.items() if name.startswith("flags.")}
    assert lines == {
        "flags.model": 11,
        "flags.tensor-parallel-size": 12,
        "flags.trust-remote-code": 13,
        "flags.port": 14,
    }


def test_the_table_of_a_fleet_puts_the_worst_first_and_folds_the_details(tmp_path, pushed):
    old, new = (pushed(f"a:{v}", vllm_image(tmp_path / v, v)) for v in ("0.31.0", "0.35.0"))
    servers = [deployment(f"new{n}", image=new, args=["/m"]) for n in range(2)]
    servers += [deployment("unread"), deployment("old\x1b[2J", image=old, args=RISKY)]
    manifest = write_manifests(tmp_path / "a.yaml", *servers)
    out = inferward("scan", manifest).out
    assert out.startswith("4 servers: 1 exposed, 1 unknown, 2 with no open finding\n")
    assert re.findall(r"(?m)^  inference/(\w+)", out)[:4] == ["old", "unread", "new0", "new1"]
    assert "\x1b" not in out
    assert "Launch" not in out
    assert inferward("scan", manifest, "--all").out.count("  Launch  ") == 4
