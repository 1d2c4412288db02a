"""Each project reads as the real `docker compose config` reads it."""

import json
import random

import pytest

from inferward.inventory.definitions.compose.splitting import split_command
from inferward.inventory.launch.shell.state import plain
from tests.support.compose import compose_config, read_project

INTERPOLATION = {
    ".env": r"""
# A comment
export MODEL=org/model # and one behind
EMPTY=
SPACED = a b
COLON: yes
HASH=a#b
SINGLE='$MODEL \n it\'s'
DOUBLE="${MODEL}\t\"q\" \$MODEL \\ \x"
LINES="one
two"
LATER=${SHADOWED}-${NOWHERE:-z}
SHADOWED=file
""",
    "compose.yaml": """
name: shop${EMPTY}
services:
  llm:
    image: ${REGISTRY:-team}/llm:${EMPTY:-1}
    command: --model $MODEL ${SPACED} "${SPACED}" '$$HOME' ${EMPTY} --x=${SHADOWED}
    environment:
      A: ${EMPTY-a}|${EMPTY:-b}|${EMPTY+c}|${EMPTY:+d}|${MODEL:+e $MODEL}|${MODEL:?no}|${EMPTY?no}
      B: '${NOWHERE:-${NEITHER:-${MODEL}}} ${NOWHERE:-{"a":1}} ${NOWHERE:-a}b} $${x} $ $1 $(y)'
      C: $COLON $HASH $SINGLE $DOUBLE $LINES $LATER $COMPOSE_PROJECT_NAME ${PWD}
      D: on
      E: 8000
      SHADOWED:
      MODEL:
""",
}
ENV_FILES = {
    ".env": "ROOT=/srv\n",
    "a.env": "ONE=a\nTWO=a\nTHREE=a\nROOT\nUSES=$ROOT/$ONE/$OWN\n",
    "b.env": "TWO='b'\nAGAIN=${TWO}${ONE}\n",
    "raw.env": '# comment\nRAW="$ROOT" # kept\n  INDENTED=1\n',
    "compose.yaml": """
services:
  llm:
    image: llm
    env_file: [a.env, {path: ./b.env, required: false}, {path: raw.env, format: raw}]
    environment: [THREE=own, OWN=o, EMPTY=, EQUALS=a=b]
""",
}
OVERRIDES = {
    "compose.yaml": """
x-common: &common
  image: llm:1
  entrypoint: [serve]
  command: --base
  environment: {KEPT: base, CHANGED: base, DROPPED: base}
  ports: ["8000:8000", "127.0.0.1:9000:9000/udp"]
  volumes: ["./a:/a:ro", "data:/b", "/c"]
  cap_add: [SYS_NICE]
  healthcheck: {test: [CMD, "true"]}
  labels: {team: a, tier: gold}
services:
  merged: {<<: *common}
  reset: {<<: *common}
  replaced: {<<: *common}
  nulled: {<<: *common}
  listed: {<<: *common, environment: [KEPT=base, DROPPED=base]}
  emptied: {<<: *common}
volumes: {data: }
networks: {inner: {internal: true}}
""",
    "compose.override.yaml": """
services:
  merged:
    image: llm:2
    command: [--over]
    environment: [CHANGED=over, NEW=over]
    ports: ["8000:8000", {target: 81, published: "8081", host_ip: "::1"}, "[::1]:82:82", 83]
    volumes: [{type: bind, source: ./other, target: /a}, {type: tmpfs, target: /t}]
    cap_add: [IPC_LOCK, SYS_NICE]
    labels: [team=b]
    networks: [inner]
    user: "1000"
    read_only: true
  reset:
    command: !reset null
    ports: !reset []
    environment: {DROPPED: !reset null}
  replaced:
    environment: !override {ONLY: over}
    volumes: !override ["./z:/z"]
  nulled: {command: null, entrypoint: null, ports: null, environment: null}
  listed:
    environment: {DROPPED: !reset null}
  emptied: {entrypoint: "", command: run}
""",
}
EXTENDS = {
    "compose.yaml": """
services:
  near:
    extends: {file: lib/common.yaml, service: tuned}
    environment: {TWO: near}
    volumes: ["./own:/own"]
  nearer:
    extends: near
    command: !reset null
    profiles: [gpu]
---
services:
  near: {privileged: true}
""",
    "lib/common.yaml": """
services:
  base: {image: "llm:1", env_file: base.env, volumes: ["./cfg:/cfg:ro"], command: --base}
  tuned: {extends: {service: base}, environment: [ONE=tuned, TWO=tuned]}
""",
    "lib/base.env": "FROM_FILE=1\n",
}
INCLUDES = {
    ".env": "OUTER=outer\nBOTH=outer\n",
    "compose.yaml": """
include:
  - part/llm.yaml
  - {path: [two/a.yaml, two/b.yaml], env_file: two/vars, project_directory: part}
services:
  front: {image: front}
  first: {environment: {ADDED: main}}
""",
    "part/.env": "BOTH=inner\nINNER=inner\n",
    "part/llm.yaml": "services: {first: {image: a, command: $OUTER $BOTH $INNER, volumes: [.:/m]}}",
    "two/a.yaml": "services: {second: {image: b, command: one, volumes: ['./n:/n']}}",
    "two/b.yaml": "services: {second: {command: two $GIVEN}}",
    "two/vars": "GIVEN=given\n",
}
CHOSEN = {
    ".env": "COMPOSE_FILE=compose.yaml:gpu.yaml\nCOMPOSE_PROJECT_NAME=chosen\n",
    "compose.yaml": "services: {llm: {image: a, command: base}}",
    "compose.override.yaml": "services: {llm: {user: nobody}}",
    "gpu.yaml": "services: {llm: {command: gpu}}",
}


def ours(workload):
    invocation, around = workload.invocation, workload.surroundings
    return {
        "image": workload.image.reference,
        "entrypoint": invocation.entrypoint and [each.known for each in invocation.entrypoint],
        "command": [each.known for each in invocation.arguments or ()],
        "environment": {name: value.known for name, value in invocation.env.items()},
        "volumes": {
            v.mount.target: (str(getattr(v.files, "root", "")), v.mount.read_only)
            for v in invocation.volumes
        },
        "ports": {(p.container, p.protocol, p.published, p.address) for p in around.ports},
        "networks": {each.name for each in around.networks},
        "cap_add": set(around.privileges.capabilities_added),
        "user": around.privileges.user,
        "switches": (around.privileges.privileged, around.privileges.read_only_root),
        "labels": workload.labels,
    }


def theirs(service):
    service = json.loads(json.dumps(service).replace("$$", "$"))
    return {
        "image": service["image"],
        "entrypoint": () if service["entrypoint"] == [] else service["entrypoint"],
        "command": service["command"] or [],
        "environment": service.get("environment", {}),
        "volumes": {
            v["target"]: (v["source"] if v["type"] == "bind" else "", v.get("read_only", False))
            for v in service.get("volumes", ())
        },
        "ports": {
            (
                str(p["target"]),
                p["protocol"],
                p.get("published", "any"),
                p.get("host_ip", "0.0.0.0"),
            )
            for p in service.get("ports", ())
        },
        "networks": set(service["networks"]),
        "cap_add": set(service.get("cap_add", ())),
        "user": service.get("user"),
        "switches": (service.get("privileged", False), service.get("read_only", False)),
        "labels": service.get("labels", {}),
    }


def assert_agree(found, config):
    assert found.skipped == []
    assert {each.id: ours(each) for each in found.workloads} == {
        f"compose/{config['name']}/{name}": theirs(service)
        for name, service in config["services"].items()
    }


PROJECTS = {
    "interpolation": INTERPOLATION,
    "env-files": ENV_FILES,
    "overrides": OVERRIDES,
    "extends": EXTENDS,
    "includes": INCLUDES,
    "chosen": CHOSEN,
}


@pytest.mark.parametrize("name", PROJECTS)
def test_project_and_its_rendering_read_as_compose_reads_them(tmp_path, monkeypatch, name):
    monkeypatch.setenv("SHADOWED", "process")
    folder = tmp_path / "My Project"
    found = read_project(folder, PROJECTS[name], "compose.yaml")
    config = compose_config(folder)
    assert_agree(found, config)
    rendered = {"out.yaml": compose_config(folder, options=()), "out.json": json.dumps(config)}
    for file in rendered:
        assert_agree(read_project(folder, rendered, file), config)


def test_named_files_merge_in_their_order(tmp_path):
    files = {
        "base.yaml": "services: {llm: {image: a, command: base, environment: {A: base}}}",
        "z.yaml": "services: {llm: {command: z, environment: {A: z, B: z}}, more: {image: b}}",
        "a.yaml": "services: {llm: {environment: {A: a}}}",
    }
    assert_agree(read_project(tmp_path, files, *files), compose_config(tmp_path, *files))


def test_random_commands_split_as_compose_splits_them(tmp_path):
    pieces = [*"ab2 \t\n\"'\\`;&|<>#={}", " ", " ", "--x", "$(a b)", "\\n", "\\ ", '""', "é"]
    chance = random.Random(7)
    commands = ("".join(chance.choices(pieces, k=chance.randint(1, 12))) for _ in range(1500))
    taken = [c for c in commands if all(w.known is not None for w in split_command(plain(c)).words)]
    services = {f"s{n}": {"image": "a", "command": c} for n, c in enumerate(taken[:400])}
    found = read_project(tmp_path, {"compose.yaml": json.dumps({"services": services})})
    assert len(found.workloads) == 400
    assert_agree(found, compose_config(tmp_path))
