"""Definitions as files, folders and standard input, however they were saved."""

import json
import os

import pytest
import yaml

from tests.support.chat_deployment import config_map, deployment, write_manifests
from tests.support.command import inferward, scan_one, scan_report
from tests.support.images import python, vllm, vllm_image
from tests.support.processes import scan_process

ARGUMENTS = ["-m", "/é.gguf", "--flash-attn", "on", "--temp", "0.50"]
FLAGS = {"model": "/é.gguf", "flash-attn": "on", "temp": 0.5}
IMAGE = "ghcr.io/ggml-org/llama.cpp:server"
LISTED = "".join(f"    - {word}\n" for word in ARGUMENTS)
SAMPLES = {
    "kubernetes": "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\nspec:\n  containers:\n"
    f"  - name: a\n    image: {IMAGE}\n    args:\n{LISTED}",
    "json": json.dumps(deployment(image=IMAGE, args=ARGUMENTS), indent="\t") + "\n",
    "compose": f"services:\n  a:\n    image: {IMAGE}\n    command:\n{LISTED}",
    "systemd": f"[Service]\nExecStart=/opt/llama-server \\\n  {' '.join(ARGUMENTS)}\n",
    "quadlet": f"[Container]\nImage={IMAGE}\nExec={' '.join(ARGUMENTS)}\n",
    "command": f"docker run --rm \\\n  {IMAGE} {' '.join(ARGUMENTS)}\n",
}
SAVED = {
    "clean": lambda text: text.encode(),
    "CRLF and a mark": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "trailing tabs": lambda text: text.replace("\n", "\t\n").replace("\\\t", "\\").encode(),
}
HELM = "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: {}\n"
BOMB = "kind: Pod\na0: &a0 [x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30)
)


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("sample", SAMPLES)
def test_a_file_reads_alike_however_it_was_saved_or_named(tmp_path, sample, saved):
    (tmp_path / "file").write_bytes(SAVED[saved](SAMPLES[sample]))
    assert scan_one(tmp_path / "file")["launch"]["flags"] == FLAGS


@pytest.mark.parametrize(("sample", "saved"), [("kubernetes", "PowerShell"), ("command", "clean")])
def test_standard_input_may_be_a_definition(sample, saved):
    result = scan_process("-", piped=SAVED[saved](SAMPLES[sample]))
    [found] = json.loads(result.out)["deployments"]
    assert (found["launch"]["flags"], found["origin"]["place"]["file"]) == (FLAGS, "<stdin>")


def test_a_pipe_that_is_given_as_a_path_is_read():
    reading, writing = os.pipe()
    with open(writing, "w") as pipe:
        pipe.write(SAMPLES["compose"])
    with open(reading):
        assert scan_one(f"/dev/fd/{reading}")["launch"]["flags"] == FLAGS


def test_a_command_may_be_the_target_and_is_never_repeated():
    assert scan_one(SAMPLES["command"])["launch"]["flags"] == FLAGS
    for broken in ("docker run -e 'A=hunter2", "sudo -E docker login -p hunter2 a.test"):
        assert "hunter2" not in inferward("scan", broken).error_line


def test_a_folder_gives_its_definitions_and_names_only_the_broken_ones(tmp_path):
    mapped = deployment(args=["$(MODEL)"], envFrom=[{"configMapRef": {"name": "c"}}])
    write_manifests(tmp_path / "deploy/chat.yaml", mapped)
    write_manifests(tmp_path / "deploy/settings.yml", config_map("c", {"MODEL": "/m"}))
    files = {
        "README.md": f"```\n{SAMPLES['command']}```\n",
        "app/main.py": "print()",
        "bin/weights": "\0" * 2000,
        "tsconfig.json": "{ // a comment\n}",
        "notes.yaml": "a: [1, 2]\n",
        "playbook.yml": "- name: {{ item }} x: y\n{% if a %}\n",
        "node_modules/a/compose.yaml": SAMPLES["compose"],
        "deploy/broken.yaml": "kind: Pod\nspec: [\n",
        "chart/Chart.yaml": "name: a\n",
        "chart/templates/a.yaml": HELM.format("{{ .Values.name }}"),
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "deploy/loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "deploy/pipe.yaml")
    report = scan_report(tmp_path, tmp_path / "deploy/chat.yaml")
    assert [each["launch"]["flags"] for each in report["deployments"]] == [{"model": "/m"}]
    reasons = {os.path.relpath(s["target"], tmp_path): s["reason"] for s in report["skipped"]}
    assert reasons.keys() == {"chart", "deploy/broken.yaml"}
    assert "helm template" in reasons["chart"]
    assert reasons["deploy/broken.yaml"].startswith("line 3: not valid YAML")


def test_a_named_file_that_is_unreadable_fails_the_scan_but_not_the_other_targets(tmp_path):
    good = write_manifests(tmp_path / "good.yaml", deployment())
    (tmp_path / "bad.yaml").write_text("kind: [")
    result = inferward("scan", tmp_path / "bad.yaml", good, "--format", "json")
    report = json.loads(result.out)
    assert (result.status, len(report["deployments"]), len(report["skipped"])) == (2, 1, 1)


def test_one_name_in_two_files_gives_two_ids(tmp_path):
    for stage in ("prod", "test"):
        write_manifests(tmp_path / stage / "chat.yaml", deployment(args=[f"/{stage}"]))
    endings = [each["id"].partition("@")[2] for each in scan_report(tmp_path)["deployments"]]
    assert endings == ["prod/chat.yaml", "test/chat.yaml"]


def test_named_compose_files_that_stand_alone_are_not_merged(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.yaml").write_text(SAMPLES["compose"].replace("é", name))
    found = scan_report(tmp_path / "a.yaml", tmp_path / "b.yaml")["deployments"]
    assert [each["launch"]["flags"]["model"] for each in found] == ["/a.gguf", "/b.gguf"]


def test_a_secret_from_an_env_file_is_removed_from_a_flag_with_a_harmless_name(tmp_path):
    (tmp_path / "compose.yaml").write_text(SAMPLES["compose"].replace("é", "${STORE_TOKEN}"))
    (tmp_path / ".env").write_text("STORE_TOKEN='s3cr3t-value'\n")
    assert scan_one(tmp_path)["launch"]["flags"]["model"] == "/<redacted>.gguf"
    assert inferward("scan", tmp_path, "--env-file", tmp_path / "absent").status == 2


def test_an_id_outlives_a_change_of_image_and_launch(tmp_path):
    before = scan_one(write_manifests(tmp_path / "a.yaml", deployment()))
    after = scan_one(write_manifests(tmp_path / "a.yaml", deployment(image="vllm/vllm-openai:2")))
    assert before["id"] == after["id"]
    assert before["revision"] != after["revision"]


def test_a_root_file_system_with_units_is_still_read_as_one(tmp_path):
    unit = {"/etc/systemd/system/a.service": SAMPLES["systemd"]}
    for path, content in {**python(), **vllm(), **unit}.items():
        if isinstance(content, str | bytes):
            (file := tmp_path / path[1:]).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else content.encode())
    assert scan_one(tmp_path)["id"].startswith("folder/")


@pytest.mark.parametrize("place", ["llama-server", "usr/lib/systemd/system", "app"])
def test_a_folder_of_definitions_is_not_taken_for_software_by_a_name(tmp_path, place):
    write_manifests(tmp_path / place / "a.yaml", deployment())
    assert scan_one(tmp_path)["name"] == "inference/chat"


def test_joined_files_keep_their_marks_and_namesakes_their_own_ids(tmp_path):
    (tmp_path / "a.yaml").write_bytes(
        b"---\n".join(
            [
                SAVED["CRLF and a mark"](SAMPLES["kubernetes"].replace("a\n", f"a\n# {n}\n", 1))
                for n in "12"
            ]
        )
    )
    ids = [each["id"] for each in scan_report(tmp_path / "a.yaml")["deployments"]]
    assert ids == ["manifest/default/Pod/a/a", "manifest/default/Pod/a/a#2"]


def test_a_repeated_key_is_pointed_out(tmp_path):
    (tmp_path / "a.yaml").write_text(SAMPLES["kubernetes"] + "    args: [--port=1]\n")
    assert "a.yaml:16: a key is repeated" in scan_report(tmp_path / "a.yaml")["warnings"][0]


def test_json_with_an_emoji_keeps_its_lines(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(deployment(args=["/\N{LLAMA}"]), indent=1))
    found = scan_one(tmp_path / "a.json")
    assert (found["model"]["name"], found["places"]["image"]["line"]) == ("/\N{LLAMA}", 20)


def test_no_servers_is_not_claimed_of_what_was_skipped(tmp_path):
    write_manifests(tmp_path / "proxy.yaml", deployment(image="nginx"))
    (tmp_path / "chat.yaml").write_text("kind: [")
    assert "as far as it could be read" in scan_report(tmp_path)["warnings"][0]


def test_images_and_definitions_mix_in_one_scan(tmp_path):
    manifest = write_manifests(tmp_path / "a.yaml", deployment())
    report = scan_report(manifest, vllm_image(tmp_path / "i"), "--env", "A=1")
    assert [each["launch"]["env"]["A"] for each in report["deployments"]] == ["1", "1"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HELM.format("{{ .Values.name }}"), "unrendered Helm template"),
        (HELM.format('"{{ .Release.Name }}-a"'), "unrendered Helm template"),
        (HELM.format('{{ include "a.name" . }}-a'), "unrendered Helm template"),
        ("{{- if .Values.on }}\n" + HELM.format("a") + "{{- end }}\n", "unrendered Helm template"),
        (HELM.format("a") + "{% if gpu %}\nspec: {}\n{% endif %}\n", "render it first"),
        (BOMB, "expands past"),
        ("kind: Pod\nspec: " + "[" * 100_000, "nest"),
        ('{"kind": "Pod", "spec": ' + "[" * 100_000 + "]" * 100_000 + "}", "nest"),
        ('{"kind": "Pod"}\n{"kind": "Pod", "a": ' + "[" * 900 + "]" * 900 + "}", "not valid YAML"),
        (SAMPLES["kubernetes"] * 2, "line 18: 'metadata' appears twice"),
        ("kind: Pod\na: &a [*a]\n", "expands past"),
        ("kind: Pod\na: *absent\n", "alias has no anchor"),
        ("kind: Pod\nspec:\n\tcontainers: []\n", "such as a tab"),
        ("replicas: 2\n", "no image and no definition"),
        ("server { listen 80; }\n", "no image and no definition"),
        ("\n", "it is empty"),
    ],
    ids=lambda value: value[:30],
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, text, message):
    (tmp_path / "a.yaml").write_text(text)
    assert message in inferward("scan", tmp_path / "a.yaml").error_line


def test_a_template_that_a_config_map_carries_is_only_data(tmp_path):
    carrier = config_map("c", {"one": "{{ .Values.a }}", "two": "{% if a %}\n{{ .Values.b }}\n"})
    assert scan_one(write_manifests(tmp_path / "a.yaml", carrier, deployment()))["engine"] == "vllm"


def test_a_large_dump_is_not_taken_for_a_bomb(tmp_path):
    padding = config_map("c", {f"k{number}": "v" for number in range(110_000)})
    (tmp_path / "a.json").write_text(
        json.dumps({"kind": "List", "apiVersion": "v1", "items": [padding, deployment()]}, indent=0)
    )
    assert scan_one(tmp_path / "a.json")["engine"] == "vllm"


def test_a_folder_without_definitions_is_refused(tmp_path):
    (tmp_path / "a.yaml").write_text(yaml.safe_dump({"a": 1}))
    assert "holds no deployment definition" in inferward("scan", tmp_path).error_line
