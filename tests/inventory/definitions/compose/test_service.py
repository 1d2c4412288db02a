"""One service: what stays unresolved, where things are written, and what surrounds it."""

import pytest

from inferward.domain.surroundings import MountKind, Network, Privileges
from inferward.inventory.workloads.workload import Store
from tests.support.command import inferward, scan_one, verdict
from tests.support.compose import read_project, read_service
from tests.support.images import vllm_image
from tests.support.units import command_of, only_workload, variables_of, write_files

SHM = "GHSA-6757-hggm-hp2w"
RISKY = "--mm-processor-cache-type shm --enable-scale-out"


@pytest.mark.parametrize(
    ("command", "dotenv", "expected"),
    [
        ("'--model $LLM x'", None, ["--model", "$LLM*", "x"]),
        ("'--model \"${LLM}\"'", None, ["--model", "${LLM}?"]),
        ("[--model, '${LLM:?set it}']", None, ["--model", "${LLM:?set it}?"]),
        ("'a ${LLM:+--b c}'", "", ["a", "${LLM:+--b c}*"]),
        ("'a ${LLM:-b c}'", None, ["a", "b", "c"]),
        ("'a ${EXTRA:-} b${EXTRA:-}'", None, ["a", "${EXTRA:-}*", "b"]),
        ("'a ${EXTRA:-}'", "OTHER=1", ["a"]),
        ("[sh, -c, 'a ${EXTRA-}']", None, ["sh", "-c", "a ${EXTRA-}?"]),
        ("'a ${LLM:-b}'", "LLM=$NOWHERE", ["a", "${LLM:-b}*"]),
        ("'a ${LLM:-b}'", "not a variable", ["a", "${LLM:-b}*"]),
        ("'a ${LLM/x/y}'", "LLM=x", ["a", "${LLM/x/y}*"]),
        ("'a \"b'", None, ["a", "b", "$@*"]),
        ("[a, {--b: c}, null]", None, ["a", "$@*", "$@*"]),
        ("{a: b}", None, ["$@*"]),
        ("[on, 0.90]", None, ["on", "0.90"]),
    ],
)
def test_what_a_command_cannot_tell_is_unresolved(tmp_path, command, dotenv, expected):
    files = {} if dotenv is None else {".env": dotenv}
    assert command_of(read_service(tmp_path, f"command: {command}", files)) == expected


@pytest.mark.parametrize(
    ("settings", "entrypoint", "words"),
    [
        ("command: []", None, []),
        ("entrypoint: null, command: null", None, []),
        ("entrypoint: [], command: a", (), ["a"]),
        ("entrypoint: ''", (), ["$@*"]),
    ],
)
def test_empty_command_keeps_the_images(tmp_path, settings, entrypoint, words):
    workload = read_service(tmp_path, settings)
    assert (workload.invocation.entrypoint, command_of(workload)) == (entrypoint, words)
    assert (workload.invocation.arguments is None) == (not words)


@pytest.mark.parametrize(
    ("settings", "expected", "is_open"),
    [
        ("environment: [BARE, B=$NOWHERE]", {"BARE": "$BARE?", "B": "$NOWHERE?"}, False),
        ("environment: {A: '${A:-}', X_ARGS: '${X:-}'}", {"A": "", "X_ARGS": "${X:-}?"}, False),
        ("environment: {MORE: '${M:-}'}, command: sh -c '$$MORE'", {"MORE": "${M:-}?"}, False),
        ("env_file: [a.env, absent.env], environment: [B=2]", {"A": "$A?", "B": "2"}, True),
        ("env_file: [{path: absent.env, required: false}, a.env]", {"A": "1"}, True),
        ("env_file: $NOWHERE", {}, True),
        ("env_file: [a.env, broken.env]", {"A": "$A?"}, True),
        ("environment: [A=1, $NOWHERE]", {"A": "$A?"}, True),
        ("environment: [{A: 1}]", {}, True),
    ],
)
def test_variables_out_of_sight_could_be_anything(tmp_path, settings, expected, is_open):
    workload = read_service(tmp_path, settings, {"a.env": "A=1", "broken.env": "B='open"})
    assert variables_of(workload) == expected
    assert bool(workload.invocation.open_variables) == is_open


def test_process_environment_comes_first_but_keeps_its_secrets(tmp_path, monkeypatch):
    monkeypatch.setenv("LLM", "process")
    monkeypatch.setenv("LLM_TOKEN", "hunter2hunter2")
    settings = "command: '$LLM ${LLM_TOKEN:-x} ${TP:-2} $OWN', environment: [LLM_TOKEN]"
    workload = read_service(tmp_path, settings, {".env": "LLM=file\nLLM_TOKEN=file\nOWN=${Z:-z}"})
    assert command_of(workload) == ["process", "${LLM_TOKEN}*", "2", "z"]
    assert variables_of(workload) == {"LLM_TOKEN": "$LLM_TOKEN?"}
    assert workload.notes == (
        "Read with the defaults of TP, Z, which a deployment may set.",
        "Read with LLM from this process's environment.",
    )


def test_given_env_files_take_the_place_of_dotenv(tmp_path):
    files = {".env": "A=own\nB=own", "one": "A=one\nC=one", "two": "C=two"}
    workload = read_service(tmp_path, "command: $A $B $C", files, env_files=("one", "two"))
    assert command_of(workload) == ["one", "$B*", "two"]


@pytest.mark.parametrize(
    ("settings", "note"),
    [("profiles: [a, b]", "profile a or b"), ("command: a && b", "bare &"), ("build: .", "build")],
)
def test_what_a_reader_would_not_expect_gets_a_note(tmp_path, settings, note):
    [written] = read_service(tmp_path, settings).notes
    assert note in written


@pytest.mark.parametrize(
    ("settings", "reference", "first_store", "settle"),
    [
        ("image: a, build: .", "a", Store.ENGINE, None),
        ("image: a, pull_policy: always", "a", Store.REGISTRY, None),
        ("image: 'a:${TAG}'", "a:${TAG}", Store.ENGINE, "--env-file"),
        ("build: {context: .}", None, Store.REGISTRY, "--image"),
        ("image: [a]", None, Store.REGISTRY, "correct"),
    ],
)
def test_image_is_looked_for_where_compose_looks(
    tmp_path, settings, reference, first_store, settle
):
    files = {"compose.yaml": f"services: {{llm: {{{settings}}}}}"}
    image = only_workload(read_project(tmp_path, files)).image
    assert (image.reference, image.stores[0]) == (reference, first_store)
    assert settle in image.missing.settle if settle else image.missing is None


def test_configs_and_files_beside_the_project_can_be_read(tmp_path):
    settings = """volumes: ['./cfg:/cfg', '/srv/x:/far', '~/x:/home', 'data:/data'], tmpfs: /run,
      secrets: [key], configs: [a, {source: b, target: /etc/b}, c, d, e]"""
    top = """configs: {a: {file: cfg/f}, b: {content: 'x: $V'}, c: {environment: V},
      d: {content: $NOWHERE}, e: {external: true}}\nsecrets: {key: {file: cfg/f}}"""
    workload = read_service(tmp_path, settings, {"cfg/f": "file", ".env": "V=v"}, top)
    volumes = {each.mount.target: each for each in workload.invocation.volumes}
    assert volumes["/cfg"].files.read("f") == b"file"
    assert [volumes[t].files.read("") for t in ("/a", "/etc/b", "/c")] == [b"file", b"x: v", b"v"]
    assert "$NOWHERE" in volumes["/d"].files.read("").what
    assert {target: each.mount.kind for target, each in volumes.items() if not each.files} == {
        "/far": MountKind.HOST,
        "/home": MountKind.HOST,
        "/data": MountKind.VOLUME,
        "/e": MountKind.CONFIG,
        "/run/secrets/key": MountKind.SECRET,
    }


@pytest.mark.parametrize(
    ("settings", "replaced"),
    [
        ("post_start: [{command: pip install vllm==0.9.0}]", {"", "vllm"}),
        ("post_start: [{command: [sh, -c, 'curl x | sh']}]", {"*"}),
        ("post_start: [{command: cp /x/a.py /usr/lib/a.py}]", {"*"}),
        ("post_start: [{command: /setup.sh}]", {"*"}),
        ("post_start: [{command: chown -R 1000 /data}, {command: ollama pull llama3}]", set()),
        ("volumes: ['./a:$WHERE']", {"*"}),
        ("volumes: ['./a:/models/$WHERE', '$CACHE:/cache']", set()),
        ("volumes: [[a]]", {"*"}),
        ("volumes_from: ['container:other']", {"*"}),
    ],
)
def test_hooks_and_unplaced_mounts_may_replace_code(tmp_path, settings, replaced):
    assert set(read_service(tmp_path, settings).invocation.replaced) == replaced


def test_hook_that_starts_a_server_is_listed(tmp_path):
    text = "services: {llm: {image: a, command: sleep 9, post_start: [{command: vllm serve m}]}}"
    found = read_project(tmp_path, {"compose.yaml": text})
    assert list(map(command_of, found.workloads)) == [["sleep", "9"], ["vllm", "serve", "m"]]


def test_surroundings_have_dockers_defaults_filled_in(tmp_path):
    bare = read_service(tmp_path, "").surroundings
    assert bare.privileges == Privileges(privileged=False, may_escalate=True, read_only_root=False)
    assert bare.networks == (Network("default", False),)
    settings = """user: app, privileged: $P, cap_drop: [all], cap_add: [cap_ipc_lock], ipc: host,
      security_opt: ['no-new-privileges:true'], runtime: runsc, networks: [inner, given],
      expose: [9000/udp], healthcheck: {test: [CMD, curl, -H, 'X: $MY_KEY']},
      deploy: {resources: {reservations: {devices: [{capabilities: [gpu], device_ids: [0, 1]}]}}}"""
    top = "networks: {inner: {internal: true}, given: {external: true}}"
    around = read_service(tmp_path, settings, {".env": "MY_KEY=hunter2"}, top).surroundings
    assert around.privileges == Privileges(
        "app", False, None, False, ("IPC_LOCK",), ("ALL",), False, "runsc", ("ipc",)
    )
    assert around.networks == (Network("inner", True), Network("given", None))
    assert [(p.container, p.protocol, p.published) for p in around.ports] == [("9000", "udp", None)]
    assert [check.target for check in around.health_checks] == ["curl -H 'X: ${MY_KEY}'"]
    assert around.gpus == {"nvidia": "2"}


def test_service_has_the_ports_and_volumes_that_it_borrows(tmp_path):
    text = """services:
      vpn: {image: a, ports: ['80:8000'], volumes: ['./a:/a']}
      llm: {image: b, network_mode: 'service:vpn', volumes_from: [vpn, llm]}"""
    workload = read_project(tmp_path, {"compose.yaml": text}).workloads[1]
    assert [port.published for port in workload.surroundings.ports] == ["80"]
    assert [each.mount.target for each in workload.invocation.volumes] == ["/a"]


@pytest.mark.parametrize(
    ("settings", "files", "expected"),
    [
        ("command: /model", {}, "not_exposed"),
        ("command: /model ${EXTRA_ARGS:-}", {}, "unknown"),
        ("command: /model ${EXTRA_ARGS:-}", {".env": f"EXTRA_ARGS={RISKY}"}, "exposed"),
        (
            "command: /model",
            {"compose.override.yml": f"services: {{llm: {{command: /model {RISKY}}}}}"},
            "exposed",
        ),
        (
            "command: /model --config /etc/c.yaml, volumes: ['./c.yaml:/etc/c.yaml']",
            {"c.yaml": "mm-processor-cache-type: shm\nenable-scale-out: true"},
            "exposed",
        ),
        ("command: /model --config /etc/c.yaml, volumes: ['/srv/c:/etc/c.yaml']", {}, "unknown"),
        ("command: /model, extends: {file: absent.yaml, service: a}", {}, "unknown"),
    ],
)
def test_verdict_follows_all_of_the_projects_files(tmp_path, settings, files, expected):
    lines = "\n    ".join(settings.split(", ", 1))
    write_files(
        tmp_path, {"compose.yaml": f"services:\n  llm:\n    image: a\n    {lines}", **files}
    )
    image = vllm_image(tmp_path / "image")
    assert verdict(scan_one(tmp_path / "compose.yaml", "--image", image), SHM) == expected


def test_flag_is_placed_where_it_is_written_and_secrets_are_not_shown(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = """x-flags: &flags >
  /model $MORE --api-key $DOOR_KEY
  --trust-remote-code
services:
  llm:
    image: vllm/vllm-openai:v0.31.0
    command: *flags
    environment: [VLLM_LOGGING_PREFIX=$DB_PASSWORD]
"""
    dotenv = "DOOR_KEY=hunter2hunter2\nMORE=--enable-scale-out\nDB_PASSWORD=swordfish99\n"
    write_files(tmp_path, {"compose.yaml": text, ".env": dotenv})
    deployment = scan_one("compose.yaml")
    assert deployment["origin"]["place"] == {"file": "compose.yaml", "line": 5}
    assert deployment["places"]["flags.trust-remote-code"] == {"file": "compose.yaml", "line": 3}
    assert deployment["places"]["flags.enable-scale-out"] == {"file": ".env", "line": 2}
    shown = str(deployment) + inferward("scan", "--all", "compose.yaml").out
    assert "hunter2" not in shown
    assert "swordfish" not in shown
