"""Docker's output is written out here. Podman's comes from a real one."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inferward.domain.surroundings import MountKind
from inferward.inventory.definitions import docker_inspect
from inferward.inventory.definitions.definition import Definition
from inferward.inventory.workloads.discovery import Discovery
from inferward.settings import Settings
from tests.support.command import scan_one, verdict
from tests.support.images import vllm_image
from tests.support.podman import podman_service

SHM = "GHSA-6757-hggm-hp2w"
RISKY = ["/model", "--mm-processor-cache-type=shm", "--enable-scale-out"]
IMAGE_ID, DIGEST = "sha256:" + "a" * 64, "sha256:" + "b" * 64
SERVICE = {
    "ID": "1f",
    "Spec": {
        "Name": "chat",
        "TaskTemplate": {
            "ContainerSpec": {
                "Image": f"vllm/vllm-openai:v0.31.0@{DIGEST}",
                "Args": RISKY,
                "Env": ["SLOT={{.Task.Slot}}"],
                "Configs": [{"File": {"Name": "held.yaml"}, "ConfigName": "held"}],
            }
        },
    },
    "Endpoint": {"Ports": [{"Protocol": "tcp", "TargetPort": 8000, "PublishedPort": 80}]},
}


def container(config=(), host=(), **top):
    return {
        "Id": "c" * 64,
        "Name": "/chat",
        "Path": "vllm",
        "Args": ["serve", *RISKY],
        "State": {"Status": "running", "Running": True},
        "Image": IMAGE_ID,
        "HostConfig": {"NetworkMode": "bridge", "Runtime": "runc", "Privileged": False}
        | dict(host),
        "Mounts": [],
        "Config": {"Image": "vllm/vllm-openai:latest", "Env": ["A=b=c", "BARE"]} | dict(config),
        **top,
    }


def read(content, named=True):
    text = content if isinstance(content, str) else json.dumps(content, indent=4)
    file = Definition("chat.json", text, named=named)
    if not docker_inspect.recognises(file):
        return None
    return docker_inspect.read([file], Discovery(Settings.from_environment()))


def one(content):
    [workload] = read(content).workloads
    return workload


def command(workload):
    return [field.known for field in workload.invocation.entrypoint]


@pytest.mark.parametrize(
    "form",
    [lambda c: [c], lambda c: c, lambda c: f"{json.dumps(c)}\n{json.dumps(c | {'Name': 'z'})}\n"],
)
def test_each_form_of_the_output_is_read(form):
    workload = read(form(container())).workloads[0]
    assert (workload.id, workload.origin.place.file) == ("docker-inspect/chat", "chat.json")
    assert (command(workload), workload.invocation.arguments) == (["vllm", "serve", *RISKY], ())
    assert {name: value.known for name, value in workload.invocation.env.items()} == {"A": "b=c"}
    assert "cannot be seen" in workload.notes[0]


def test_the_image_is_the_one_that_runs():
    image = one(container()).image
    assert (image.reference, image.image_id) == ("vllm/vllm-openai:latest", IMAGE_ID)
    manifest = {"digest": DIGEST, "platform": {"os": "linux", "architecture": "arm64"}}
    image = one(container(ImageManifestDescriptor=manifest)).image
    assert (image.pinned, image.platform) == (f"docker.io/vllm/vllm-openai@{DIGEST}", "linux/arm64")
    assert one(container(Image="")).image.missing


def test_settings_keep_their_lines():
    text = json.dumps([container()], indent=4)
    workload, lines = one(text), ["", *text.splitlines()]
    for key, written in (("image", "vllm-openai"), ("env.A", "A=b"), ("privileged", "Privileged")):
        assert written in lines[workload.places[key].line]
    assert all(each.text in lines[each.place.line] for each in workload.excerpts)
    assert RISKY[-1] in [each.text for each in workload.excerpts]


@pytest.mark.parametrize(
    ("config", "top", "expected"),
    [
        ({"Entrypoint": ["a"], "Cmd": ["b"]}, {"Path": None}, ["a", "b"]),
        ({"Entrypoint": "sh -c a b", "Cmd": ["c"]}, {"Path": None}, [None, "c"]),
        ({}, {"Path": None}, [None]),
        ({}, {"Args": {"a": 1}}, ["vllm", None]),
        ({}, {"Args": ["serve", ["m"]]}, ["vllm", "serve", None]),
        ({"Cmd": ["vllm", "vllm"]}, {"Args": ["vllm"]}, ["vllm", "vllm"]),
    ],
)
def test_a_command_that_is_cut_or_misshapen_is_never_guessed(config, top, expected):
    assert command(one(container(config, **top))) == expected


def test_output_without_variables_or_mounts_leaves_them_open():
    invocation = one(container(Config={"Image": "a"}, Mounts=None)).invocation
    assert invocation.open_variables and invocation.volumes is None


@pytest.mark.parametrize(
    ("host", "bound", "expected"),
    [
        ({}, {"8000/tcp": None}, [(None, None)]),
        ({"PublishAllPorts": True}, {}, [("0.0.0.0", "any")]),
        (
            {"PortBindings": {"8000/tcp": [{"HostIp": "", "HostPort": ""}]}},
            {},
            [("0.0.0.0", "any")],
        ),
        (
            {"PortBindings": {"8000/tcp": [{"HostIp": "", "HostPort": ""}]}},
            {"8000/tcp": [{"HostIp": ip, "HostPort": "32768"} for ip in ("0.0.0.0", "::")]},
            [("0.0.0.0", "32768")],
        ),
    ],
)
def test_ports_are_published_also_while_it_is_stopped(host, bound, expected):
    described = container(
        {"ExposedPorts": {"8000/tcp": {}}}, host, NetworkSettings={"Ports": bound}
    )
    assert [(p.address, p.published) for p in one(described).surroundings.ports] == expected


def test_a_shared_network_is_its_owners():
    joined = container(host={"NetworkMode": "container:vpn"})
    owner = container(host={"NetworkMode": "host"}, Name="/vpn")
    assert one(joined).surroundings.unseen
    assert read([joined, owner]).workloads[0].surroundings.privileges.host_namespaces == (
        "network",
    )


@pytest.mark.parametrize(
    ("host", "expected"),
    [
        ({}, {}),
        ({"Runtime": "nvidia"}, {"nvidia": "2"}),
        ({"DeviceRequests": [{"Driver": "", "Count": -1}]}, {"nvidia": "all"}),
        ({"DeviceRequests": [{"Driver": "nvidia", "DeviceIDs": ["3"]}]}, {"nvidia": "1"}),
        (
            {"DeviceRequests": [{"Driver": "cdi", "DeviceIDs": ["nvidia.com/gpu=all"]}]},
            {"nvidia.com/gpu": "all"},
        ),
        ({"Devices": [{"PathOnHost": "/dev/kfd"}, {"PathOnHost": "/dev/fuse"}]}, {"amd": "1"}),
    ],
)
def test_gpus_are_counted(host, expected):
    described = container({"Env": ["NVIDIA_VISIBLE_DEVICES=0,1"]}, host)
    assert one(described).surroundings.gpus == expected


@pytest.mark.parametrize(
    ("option", "expected"),
    [("no-new-privileges:true", False), ("no-new-privileges=false", True), ("label=disable", True)],
)
def test_escalation_is_on_unless_turned_off(option, expected):
    privileges = one(container(host={"SecurityOpt": [option]})).surroundings.privileges
    assert privileges.may_escalate is expected


def test_mounts_become_volumes_whose_content_is_out_of_sight():
    mounts = [
        {"Type": "bind", "Source": "/srv", "Destination": "/a", "RW": False},
        {"Type": "volume", "Name": "models", "Source": "/var/x", "Destination": "/b", "RW": True},
        {"Type": "bind", "Source": "/srv/key", "Destination": "/run/secrets/key", "RW": False},
    ]
    volumes = one(container(host={"Tmpfs": {"/c": ""}}, Mounts=mounts)).invocation.volumes
    assert [(v.mount.kind, v.mount.source, v.mount.read_only, v.files) for v in volumes] == [
        (MountKind.HOST, "/srv", True, None),
        (MountKind.VOLUME, "models", False, None),
        (MountKind.SCRATCH, None, False, None),
        (MountKind.SECRET, "/srv/key", True, None),
    ]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ({"container-number": "1"}, ["docker-inspect/shop/llm"]),
        ({"container-number": "1", "oneoff": "True"}, ["docker-inspect/a", "docker-inspect/b"]),
        ({}, ["docker-inspect/a", "docker-inspect/b"]),
    ],
)
def test_only_composes_replicas_are_grouped(labels, expected):
    labels = {"project": "shop", "service": "llm", **labels}
    config = {"Labels": {f"com.docker.compose.{key}": value for key, value in labels.items()}}
    found = read([container(config, Name=name) for name in ("/a", "/b")])
    assert [workload.id for workload in found.workloads] == expected


def test_a_swarm_service_keeps_its_images_entry_point():
    workload = one([SERVICE])
    launch = workload.invocation
    assert (launch.entrypoint, [word.known for word in launch.arguments]) == (None, RISKY)
    assert (launch.env["SLOT"].known, launch.volumes[0].mount.target) == (None, "/held.yaml")
    assert workload.surroundings.ports[0].published == "80"


@pytest.mark.parametrize("content", ["[]", '{"Config": {}}', "Config: {}\nState: {}\nId: 1", "{"])
def test_other_files_are_not_recognised(content):
    assert read(content) is None


def _with_one_value_replaced(value, junk, choices):
    if not (choices and isinstance(value, dict | list) and value):
        return junk
    key = (list(value) if isinstance(value, dict) else range(len(value)))[choices[0] % len(value)]
    copy = value.copy()
    copy[key] = _with_one_value_replaced(value[key], junk, choices[1:])
    return copy


@settings(max_examples=100)
@given(
    st.sampled_from([None, 1, True, "", "x", [], [None], [[]], {}, {"a": None}]),
    st.lists(st.integers(0, 20), min_size=1, max_size=5),
)
def test_a_value_of_the_wrong_shape_drops_nothing(junk, choices):
    host = {"PortBindings": {"1/tcp": [{}]}, "DeviceRequests": [{"Count": 1}], "Tmpfs": {"/a": ""}}
    whole = [container({"Healthcheck": {"Test": ["CMD", "a"]}}, host), SERVICE]
    broken = _with_one_value_replaced(whole, junk, choices)
    found = docker_inspect.read([Definition("a", json.dumps(broken))], None)
    assert len(found.workloads) + len(found.skipped) == 2


@pytest.fixture(scope="module")
def podman():
    with podman_service() as service:
        service.load(vllm_image(service.folder / "chat", Cmd=["m", "--enforce-eager"]))
        yield service


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--init", "--init-path=/bin/true", "chat:1", "a b"], ["vllm", "serve", "a b"]),
        (['--entrypoint=["sh", "-c", "a b"]', "chat:1"], ["sh", "-c", "a b"]),
        (["--entrypoint=/start", "chat:1"], ["/start"]),
        (["--entrypoint=", "chat:1", "/start"], ["/start"]),
    ],
)
def test_podmans_command_is_the_one_that_was_given(podman, options, expected):
    assert command(one(podman.run("inspect", podman.run("create", *options)))) == expected


def test_a_variable_from_a_podman_secret_is_unresolved(podman, tmp_path):
    (tmp_path / "value").write_text("--enable-scale-out")
    podman.run("secret", "create", "more", tmp_path / "value")
    created = podman.run("create", "--secret", "more,type=env,target=MORE", "chat:1")
    assert one(podman.run("inspect", created)).invocation.env["MORE"].known is None


def test_a_scan_reads_the_image_by_its_id_or_not_at_all(podman, tmp_path, monkeypatch):
    file = tmp_path / "inspect.json"
    file.write_text(podman.run("inspect", podman.run("create", "chat:1", *RISKY)))
    assert verdict(scan_one(file), SHM) == "unknown"
    monkeypatch.setenv("DOCKER_HOST", f"unix://{podman.socket}")
    assert verdict(scan_one(file), SHM) == "exposed"


@pytest.mark.parametrize(("kind", "name"), [("image", "chat:1"), ("network", "n"), ("volume", "v")])
def test_another_object_is_explained_only_when_it_is_named(podman, kind, name):
    if kind != "image":
        podman.run(kind, "create", name)
    output = podman.run(kind, "inspect", name)
    [skipped] = read(output).skipped
    assert (kind in skipped.reason, read(output, named=False)) == (True, None)
