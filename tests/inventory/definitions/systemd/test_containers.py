"""Containers that a service or a Quadlet starts."""

import re
import subprocess
from dataclasses import replace

import pytest

from inferward.domain.origin import Runner
from inferward.domain.surroundings import Network
from tests.support.programs import conda_environment
from tests.support.units import command_of, only_workload, read_piped, read_units, variables_of

QUADLET = r"""[Container]
Image="example.test/vllm:1"
Entrypoint=/bin/first
WorkingDir=/srv
Environment=A="x y" B=${OUTER} OUTER
Environment='JSON={"a": 1}'
EnvironmentFile=a.env
Secret=token,type=env,target=HF_TOKEN
Volume=/models:/models:ro,Z
Mount=type=bind,source=/cache,destination=/cache
Tmpfs=/scratch
PublishPort=127.0.0.1:8000:8000
ExposeHostPort=9000
User=1000
Group=100
NoNewPrivileges=true
ReadOnly=yes
DropCapability=all
AddCapability=CAP_IPC_LOCK cap_kill
AddDevice=nvidia.com/gpu=all
Label=team=ml "stage=prod 1"
HealthCmd=curl -f localhost:8000/health
PodmanArgs=--ipc=host \
  -e LATE=1
Exec=dropped

[Service]
Environment="OUTER=--b c"
"""
DROP_IN = r"""[Container]
Entrypoint=["vllm", "serve"]
Exec=%N "a \"b\" \
  # comment
     c" \

  $OUTER '{"image": 0}' 100%%
"""
FILES = {"a.container": QUADLET, "a.container.d/1.conf": DROP_IN, "a.env": "FILE=1\nA=file"}


def test_a_quadlet_is_the_container_that_it_describes(tmp_path):
    workload = only_workload(read_units(tmp_path, FILES))
    assert (workload.id, workload.name) == ("systemd/a.service", "a")
    assert (workload.origin.runner, workload.image.reference) == (
        Runner.QUADLET,
        "example.test/vllm:1",
    )
    assert command_of(workload) == [
        "vllm",
        "serve",
        "a",
        'a "b" c',
        "--b",
        "c",
        '{"image": 0}',
        "100%",
    ]
    assert variables_of(workload) == {
        "A": "x y",
        "B": "--b c",
        "OUTER": "--b c",
        "JSON": '{"a": 1}',
        "FILE": "1",
        "LATE": "1",
        "HF_TOKEN": "$HF_TOKEN?",
    }
    lines = {name: place.line for name, place in workload.places.items()}
    assert [lines[name] for name in ("image", "command", "user", "env.B")] == [2, 3, 14, 5]


def test_podmans_own_generator_makes_the_same_container(tmp_path):
    def facts(workload):
        around = workload.surroundings
        mounts = {volume.mount for volume in workload.invocation.volumes}
        placeless = {replace(each, place=None) for each in (*around.ports, *around.health_checks)}
        privileges = replace(around.privileges, capabilities_added=())
        added = set(around.privileges.capabilities_added)
        launch = (command_of(workload), variables_of(workload), workload.invocation.working_dir)
        return (
            workload.image,
            launch,
            mounts,
            placeless,
            privileges,
            added,
            around.gpus,
            workload.labels,
        )

    folder = tmp_path / "etc/containers/systemd"
    ours = only_workload(read_units(folder, FILES))
    generated = subprocess.run(
        [conda_environment("quadlet") / "libexec/podman/quadlet", "-dryrun"],
        env={"QUADLET_UNIT_DIRS": str(folder), "PODMAN": "podman"},
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    unit = re.sub("^---.*", "", generated).replace(f" {tmp_path}/", " /")
    theirs = only_workload(read_units(tmp_path, {"etc/systemd/system/a.service": unit}))
    assert facts(ours) == facts(theirs)


@pytest.mark.parametrize(
    ("named", "files", "reference"),
    [
        ("b.image", {"b.image": "[Image]\nImage=example.test/b:2"}, "example.test/b:2"),
        ("b.build", {"b.build": "[Build]\nImageTag=localhost/b\nFile=x"}, "localhost/b"),
        ("b.image", {}, None),
    ],
)
def test_an_image_may_be_named_by_another_quadlet(tmp_path, named, files, reference):
    files = {"a.container": f"[Container]\nImage={named}", **files}
    image = only_workload(read_units(tmp_path, files, only="a.container")).image
    assert (None if image.missing else image.reference) == reference


def test_a_pods_ports_networks_and_volumes_are_its_containers(tmp_path):
    files = {
        "a.container": "[Container]\nImage=a\nPod=b.pod",
        "b.pod": "[Pod]\nPublishPort=80:8000\nNetwork=c.network\nVolume=models:/models",
        "c.network": "[Network]\nInternal=true",
    }
    workload = only_workload(read_units(tmp_path, files))
    around = workload.surroundings
    assert [(port.published, port.container) for port in around.ports] == [("80", "8000")]
    assert (around.networks, around.unseen) == ((Network("systemd-c", internal=True),), ())
    assert [volume.mount.target for volume in workload.invocation.volumes] == ["/models"]


@pytest.mark.parametrize(
    ("files", "published"),
    [({}, []), ({"b.pod": "[Pod]\nPodmanArgs=-p 1:1 --publish=2:2"}, ["1", "2"])],
)
def test_a_pod_that_is_not_wholly_read_leaves_the_network_open(tmp_path, files, published):
    files = {"a.container": "[Container]\nImage=a\nPod=b.pod", **files}
    around = only_workload(read_units(tmp_path, files)).surroundings
    assert [port.published for port in around.ports] == published
    assert "b.pod" in around.unseen[0].what


@pytest.mark.parametrize(
    "lines",
    [
        "ExecStartPre=-docker rm -f %n\nExecStart=/usr/bin/docker run -e A --name %n b:${A} --c",
        "ExecStart=/bin/bash -lc 'docker rm x; exec docker run -e A \"b:$A\" --c >/dev/null'",
        "ExecStart=/usr/bin/env nice -n 5 podman run -e A b:1 --c",
        "ExecStartPre=docker create --name x -e A b:1 --c\nExecStart=docker start -a x",
    ],
)
def test_a_service_that_runs_a_container_is_that_container(lines):
    workload = only_workload(read_piped(f"[Service]\nEnvironment=A=1 OTHER=2\n{lines}"))
    assert (workload.image.reference, command_of(workload)) == ("b:1", ["--c"])
    assert variables_of(workload) == {"A": "1"}


def test_a_containers_files_are_read_only_on_the_units_own_machine(tmp_path):
    def read(name, root):
        unit = f"[Service]\nExecStart=docker run --env-file={root}/etc/a -v {root}/etc/a:/a b"
        return only_workload(read_units(tmp_path, {name: unit, "etc/a": "A=1"})).invocation

    elsewhere, installed = read("a.service", tmp_path), read("etc/systemd/system/a.service", "")
    assert (elsewhere.env, elsewhere.volumes[0].files) == ({}, None)
    assert elsewhere.open_variables
    assert (installed.env["A"].known, installed.volumes[0].files.read("")) == ("1", b"A=1")


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("[Service]\nExecStart=/usr/bin/docker compose -f a.yml up -d", "Compose file"),
        ("[Service]\nExecStart=sh -c 'cd /srv && docker-compose up'", "Compose file"),
        ("[Service]\nExecStart=/usr/bin/podman start -a llm", "podman://"),
        ("[Service]\nExecStart=docker exec llm vllm serve m", "docker://"),
        ("[Service]\nExecStart=su llm -c 'docker run b'", "docker://"),
        ("[Service]\nExecStartPre=docker run busybox\nExecStart=docker start llm", "docker://"),
        ("[Kube]\nYaml=pods.yaml", "pods.yaml"),
    ],
)
def test_containers_that_are_described_elsewhere_get_a_warning(text, advice):
    [warning] = read_piped(text).warnings
    assert advice in warning
