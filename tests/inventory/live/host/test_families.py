"""Which processes count, on a /proc that is made up: containers, units, GPUs and other engines."""

import os

import pytest

from inferward.domain.checkup import Health
from inferward.domain.errors import BadInputError
from inferward.inventory.live.host import procfs, source
from tests.support.units import write_files

PYTHON = "/venv/bin/python3.12"
VLLM = f"{PYTHON} /venv/bin/vllm serve m"
WORKER = {"command": "VLLM::EngineCore", "executable": PYTHON}
SPAWNED = [PYTHON, "-c", "from multiprocessing.forkserver import main"]
#: Port 8000 on every IPv6 address, and a connection.
SOCKETS = f"header\n0: {'0' * 32}:1F40 0:0 0A 0 0 0 0 0 7\n1: {'0' * 32}:0001 0:0 01 0 0 0 0 0 7\n"


@pytest.fixture
def add(tmp_path, monkeypatch):
    """Adds a process below another, and gives its id. 1 is init, and 2 the scanner."""
    proc = tmp_path / "proc"
    monkeypatch.setattr(procfs, "PROC", proc)
    monkeypatch.setattr("socket.gethostname", lambda: "h")

    def process(command, parent=1, *, executable="", group="/", root="/", opened=(), files=None):
        pid = len(list(proc.glob("[0-9]*"))) + 1
        words = command.split() if isinstance(command, str) else command
        own = {
            "stat": f"{pid} (a) b) S {parent} {'0 ' * 20}",
            "cmdline": "".join(f"{word}\0" for word in words),
            "environ": "",
            "cgroup": f"0::{group}\n",
            "status": "Uid:\t0\t4242\nNSpid:\t1\n",
            "net/tcp6": SOCKETS,
        }
        write_files(proc / str(pid), own | (files or {}))
        links = {"exe": words[0] if executable == "" else executable, "root": root, "cwd": "/"}
        links |= {f"fd/{number}": target for number, target in enumerate(opened)}
        os.mkdir(proc / f"{pid}/fd")
        for name, target in links.items():
            target and os.symlink(target, proc / f"{pid}/{name}")
        return pid

    process("/sbin/init", 0)
    process("inferward", group="/system.slice/ci.service")
    (proc / "self").symlink_to("2")
    return process


def listed(target="host://"):
    workloads = source.discover(target, None).workloads
    return {each.id.removeprefix("host/h/"): each.engine for each in workloads}


def library(path):
    return {"maps": f"0-1 r-xp 0 0:0 1    {path}\n"}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (f"{VLLM} --port=1", {"vllm-1": "vllm"}),
        ("python3 -u -m vllm.entrypoints.cli.main serve m", {"vllm-8000": "vllm"}),
        ("python vllm/entrypoints/openai/api_server.py", {"vllm-8000": "vllm"}),
        ("/bin/vllm-rs serve m", {"vllm-rs": "vllm"}),
        ("python -m sglang.launch_server", {"sglang-30000": "sglang"}),
        ("python -m llama_cpp.server --port 1", {"llama-cpp-python-1": "llama.cpp"}),
        ("/opt/bin/rpc-server", {"llama-rpc": "llama.cpp"}),
        ("/opt/bin/tritonserver --http-port 1", {"triton-1": "triton"}),
        (f"{PYTHON} /venv/bin/litellm", {"litellm-4000": "litellm"}),
        (f"{PYTHON} /venv/bin/vllm bench serve", {}),
        ("/bin/ollama run m", {}),
        ("/bin/tail -f llama-server", {}),
        (["/bin/sh", "-c", "vllm serve m"], {}),
    ],
)
def test_a_server_is_known_by_its_command(add, command, expected):
    add(command)
    assert listed() == expected


def test_workers_forks_and_runners_belong_to_their_server(add):
    vllm = add(VLLM)
    add(VLLM, vllm)
    add("Mine::EngineCore_DP0", add(SPAWNED, vllm), executable=PYTHON, opened=["/dev/nvidia0"])
    add("VLLM::APIServer_1", vllm, executable=PYTHON, opened=["socket:[7]", "/dev/nvidiactl"])
    ollama = add("/bin/ollama serve")
    add("/bin/ollama runner --port 1", ollama)
    add("/lib/ollama/llama-server --port 2", ollama)
    assert listed() == {"vllm-8000": "vllm", "ollama-11434": "ollama"}
    [workload] = source.discover(f"host://{vllm + 2}", None).workloads
    [port] = workload.surroundings.ports
    assert (port.published, port.address, workload.address) == ("8000", "0.0.0.0", "::1")
    assert workload.surroundings.gpus == {"nvidia": "1"}
    assert workload.surroundings.privileges.user == "4242"


def test_a_routers_children_are_servers_that_its_port_leads_to(add):
    router = add("/bin/llama-server --port 8000", opened=["socket:[7]"])
    child = add("/bin/llama-server --alias chat --port 40123", router)
    assert list(listed()) == ["llama-server-8000", "llama-server-8000/chat"]
    [workload] = source.discover(f"host://{child}", None).workloads
    assert [port.published for port in workload.surroundings.ports] == ["8000"]


def test_an_engine_is_found_inside_other_programs(add):
    add(**WORKER, parent=add(SPAWNED, add(f"{PYTHON} -m app")))
    add(**WORKER, parent=add("/opt/triton_python_backend_stub", add("/opt/bin/tritonserver")))
    add(f"{PYTHON} old.py", opened=["socket:[7]"], files=library("/site/vllm/_C.abi3.so"))
    add("/opt/mine", opened=["socket:[7]"], files=library("/opt/libllama.so.0"))
    add("/opt/llama-cli", files=library("/opt/libllama.so.0"))
    assert listed() == {
        "triton": "triton",
        "vllm-in-app": "vllm",
        "vllm-in-triton_python_backend_stub": "vllm",
        "vllm-in-old.py-8000": "vllm",
        "llama.cpp-in-mine-8000": "llama.cpp",
    }


def test_a_worker_that_outlived_its_server_is_listed_itself(add):
    pid = add(**WORKER)
    [workload] = source.discover("host://", None).workloads
    assert workload.origin.instances == (str(pid),)
    assert "title" in workload.invocation.open_flags.what


@pytest.mark.parametrize(
    ("group", "name"),
    [
        ("/system.slice/system-llm.slice/llm@a.service", "llm@a.service"),
        ("/user.slice/user@1000.service/app.slice/llm.service", "user-1000/llm.service"),
        ("/user.slice/user@1000.service/app.slice/terminal.scope", "vllm-8000"),
        ("/system.slice/cron.service", "vllm-8000"),
        ("/system.slice/ci.service", "vllm-8000"),
    ],
)
def test_a_server_is_named_after_the_unit_that_is_its_own(add, group, name):
    add(VLLM, group=group)
    assert list(listed()) == [name]


def test_servers_that_share_a_unit_or_a_port_are_told_apart(add):
    wrapper = add("/bin/sh start.sh")
    for flags in ("--port 1", "--port 2 --host 10.0.0.1", "--port 2 --host 10.0.0.2"):
        add(f"{VLLM} {flags}", wrapper, group="/system.slice/llm.service")
    names = ["vllm-1", "vllm-2@10.0.0.1", "vllm-2@10.0.0.2"]
    assert list(listed(f"host://{wrapper}")) == [f"llm.service/{name}" for name in names]


def test_only_another_root_makes_a_container(add, tmp_path):
    docker = f"/system.slice/docker-{'a' * 64}.scope"
    contained = add(f"{VLLM} --port 1", group=docker, root=tmp_path)
    add(f"{VLLM} --port 2", root=tmp_path, files={"status": "NSpid:\t9\t1\n"})
    add(f"{VLLM} --port 3", group=docker)
    chrooted = add(f"{VLLM} --port 4", root=tmp_path)
    assert list(listed()) == ["vllm-3", "vllm-4"]
    assert "containers (2)" in source.discover("host://", None).warnings[0]
    [workload] = source.discover(f"host://{chrooted}", None).workloads
    assert "root of its own" in workload.image.missing.what
    with pytest.raises(BadInputError, match="docker://"):
        listed(f"host://{contained}")
    with pytest.raises(BadInputError, match="no inference server"):
        listed("host://2")


def test_the_doctor_says_what_a_scan_cannot_see(add, tmp_path):
    def checked():
        return [(each.health, each.detail) for each in source.check("host://", None)]

    assert checked() == [(Health.OK, "/proc can be read; servers found: 0")]
    add(f"{PYTHON} app.py", executable=None)
    (tmp_path / "proc/2/mountinfo").write_text(
        f"1 1 0:1 / {tmp_path}/proc rw - proc proc hidepid=2"
    )
    _, hidden, closed = checked()
    assert hidden[0] is closed[0] is Health.WARNING
    assert "hidepid" in hidden[1]
    assert "4242" in closed[1]
    (tmp_path / "proc/self").unlink()
    assert checked()[0][0] is Health.FAILED
