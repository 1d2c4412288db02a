"""`host://` on real Python processes, in real virtual environments."""

import json
import os
import platform
import shutil
import socket
import subprocess
import sys

import pytest

from inferward.inventory.live.host import source
from tests.support.command import inferward, scan_one, versions
from tests.support.host_servers import make_environment, serving, stand_in
from tests.support.images import package
from tests.support.processes import SCAN
from tests.support.programs import program
from tests.support.units import write_files

MODULE = ("-m", "vllm.entrypoints.openai.api_server")
APPLICATION = {"app.py": "from vllm.entrypoints.cli.main import main\nmain()"}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shared") / "env"
    make_environment(folder, "0.31.0")
    return folder


def unresolved(deployment):
    return " ".join(deployment["launch"]["unresolved"])


def test_a_server_is_listed_once_with_its_launch_and_its_own_environment(shared):
    command = [shared / "bin/vllm", "serve", "org/model", "--enable-scale-out", "--api-key=hunter2"]
    with serving(command, STAND_IN="workers", VLLM_SERVER_DEV_MODE="1") as server:
        found = scan_one(server.target)
        everything = source.discover("host://", None).workloads
    assert found["id"] == f"host/{socket.gethostname()}/vllm-{server.port}"
    [own] = [each for each in everything if each.image.reference == str(shared)]
    assert (own.origin.instances, own.address) == ((str(server.pid),), "127.0.0.1")
    assert versions(found, "vllm") == ["0.31.0"]
    assert versions(found, "cpython") == [platform.python_version()]
    assert found["launch"]["flags"] == {
        "model": "org/model",
        "enable-scale-out": True,
        "api-key": ["<redacted>"],
        "port": server.port,
    }
    assert (found["launch"]["env"]["VLLM_SERVER_DEV_MODE"], unresolved(found)) == ("1", "")
    [port] = found["surroundings"]["ports"]
    assert (port["published"], port["address"]) == (str(server.port), "127.0.0.1")


@pytest.mark.parametrize("python", ["python", "./bin/python3"])
def test_the_environment_is_found_however_its_python_was_named(shared, python):
    with serving([python, *MODULE], cwd=shared, PATH=f"{shared}/bin") as server:
        found = scan_one(server.target)
    assert (found["image"]["reference"], versions(found, "vllm")) == (str(shared), ["0.31.0"])
    assert found["launch"]["flags"] == {"port": server.port}


@pytest.mark.parametrize("way", ["PYTHONPATH", "folder", "user", "editable"])
def test_the_copy_that_python_imports_is_the_one_that_serves(shared, tmp_path, way):
    python, variables, place = shared / "bin/python", {}, tmp_path / "project"
    if way == "PYTHONPATH":
        variables = {"PYTHONPATH": str(place)}
    elif way == "user":
        python, variables = os.path.realpath(sys.executable), {"HOME": str(tmp_path)}
        place = tmp_path / ".local/lib/python{}.{}/site-packages".format(*sys.version_info)
    elif way == "editable":
        python = tmp_path / "env/bin/python"
        write_files(make_environment(tmp_path / "env"), {"vllm.pth": str(place)})
    write_files(place, stand_in("0.29.0"))
    write_files(tmp_path / "project/models", package("never-walked", "1", "."))
    with serving([python, *MODULE], cwd=place if way == "folder" else "/", **variables) as server:
        found = scan_one(server.target)
    assert "0.29.0" in versions(found, "vllm", serving=True)
    assert "0.31.0" not in versions(found, "vllm", serving=True)
    assert versions(found, "never-walked") == []


def upgrade(folder, site):
    shutil.rmtree(site / "vllm-0.31.0.dist-info")
    write_files(site, stand_in("0.35.0"))
    # Installers may keep the times that a wheel records.
    for path in site.rglob("*"):
        os.utime(path, (0, 0))


def edit(folder, site):
    (site / "vllm/_version.py").write_text("__version__ = '0.35.0'")


def swap(folder, site):
    (folder / "old").rename(folder / "older")
    (folder / "new").rename(folder / "old")


def relink(folder, site):
    (folder / "current").unlink()
    (folder / "current").symlink_to("new")


@pytest.mark.parametrize("change", [upgrade, edit, swap, relink])
def test_a_change_after_the_start_leaves_the_version_unknown(tmp_path, change):
    site = make_environment(tmp_path / "old", "0.31.0")
    make_environment(tmp_path / "new", "0.35.0")
    (tmp_path / "current").symlink_to("old")
    with serving([tmp_path / "current/bin/python", *MODULE]) as server:
        assert source.discover(server.target, None).workloads[0].invocation.replaced == {}
        change(tmp_path, site)
        found = scan_one(server.target)
    assert None in versions(found, "vllm", serving=True)
    assert "unknown" in {finding["verdict"] for finding in found["findings"]}


def test_another_package_installed_after_the_start_leaves_the_engine_known(tmp_path):
    site = make_environment(tmp_path / "env", "0.31.0")
    with serving([tmp_path / "env/bin/python", *MODULE]) as server:
        write_files(site, package("pillow", "12.0.0", "."))
        [workload] = source.discover(server.target, None).workloads
    assert list(workload.invocation.replaced) == [""]


def test_named_files_are_read_only_as_they_were_at_the_start(shared, tmp_path):
    config = json.dumps({"architectures": ["LlamaForCausalLM"]})
    write_files(tmp_path, {"a.yaml": "model: m\nenforce-eager: true", "m/config.json": config})
    with serving([shared / "bin/vllm", "serve", "--config", "a.yaml"], cwd=tmp_path) as server:
        before = scan_one(server.target)
        (tmp_path / "a.yaml").write_text("model: m")
        after = scan_one(server.target)
    assert (before["launch"]["flags"]["enforce-eager"], unresolved(before)) == (True, "")
    assert before["model"]["architectures"] == ["LlamaForCausalLM"]
    assert "a.yaml held when the server started" in unresolved(after)


def test_a_model_in_the_hubs_cache_is_read_there(shared, tmp_path):
    commit, config = "a" * 40, json.dumps({"architectures": ["LlamaForCausalLM"]})
    cached = {"refs/main": commit, f"snapshots/{commit}/config.json": config}
    write_files(tmp_path / "hub/models--org--model", cached)
    command = [shared / "bin/vllm", "serve", "org/model"]
    with serving(command, HF_HOME=str(tmp_path), HF_HUB_OFFLINE="1") as server:
        assert scan_one(server.target)["model"]["architectures"] == ["LlamaForCausalLM"]


def test_a_library_that_it_loaded_tells_the_environment_behind_a_title(tmp_path):
    site = make_environment(tmp_path / "env", "0.31.0")
    (site / "vllm/_C.abi3.so").write_bytes(bytes(4096))
    write_files(tmp_path, APPLICATION)
    command = [tmp_path / "env/bin/python", tmp_path / "app.py"]
    with serving(command, STAND_IN="extension title") as server:
        found = scan_one(server.target)
    assert versions(found, "vllm") == ["0.31.0"]
    assert unresolved(found)


def test_private_mounts_make_no_container_but_may_hide_the_code(shared, tmp_path):
    unshare = [program("unshare"), "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("this user may not make namespaces")
    make_environment(tmp_path / "other", "0.20.0")
    found = {}
    for target in (tmp_path, shared):
        mount = f'mount --bind {tmp_path}/other {target} && exec "$@"'
        with serving([*unshare, "sh", "-c", mount, "sh", shared / "bin/python", *MODULE]) as server:
            [found[target]] = source.discover(server.target, None).workloads
    assert found[tmp_path].invocation.replaced == {}
    assert "own mounts" in found[shared].invocation.replaced["*"].what


@pytest.mark.parametrize(
    ("does", "unknown"), [("workers", "in its own code"), ("workers title", "new title")]
)
def test_a_program_with_an_engine_inside_is_listed_with_its_settings_unknown(
    shared, tmp_path, does, unknown
):
    write_files(tmp_path, APPLICATION)
    with serving([shared / "bin/python", tmp_path / "app.py"], STAND_IN=does) as server:
        [workload] = source.discover(server.target, None).workloads
        found = scan_one(server.target)
    assert unknown in workload.invocation.open_flags.what
    assert workload.invocation.open_variables
    assert (found["engine"], found["launch"]["flags"]) == ("vllm", {})
    assert versions(found, "vllm") == ([None] if "title" in does else ["0.31.0"])


def test_a_process_that_may_not_be_read_is_listed_by_its_command_line(shared):
    without_tracing = [program("setpriv"), "--bounding-set=-sys_ptrace", "--inh-caps=-sys_ptrace"]
    with serving([shared / "bin/vllm", "serve", "org/model"], STAND_IN="closed") as server:
        command = [*(without_tracing if os.geteuid() == 0 else []), *SCAN, server.target]
        report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    [found] = report["deployments"]
    assert (found["launch"]["flags"]["model"], versions(found, "vllm")) == ("org/model", [None])
    assert "variables" in unresolved(found)
    assert any(f"process {server.pid}" in each and "root" in each for each in report["warnings"])


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("host://other-machine", "only this machine"),
        ("host://999999999", "no process"),
    ],
)
def test_a_target_that_names_no_process_here_is_refused(target, message):
    assert message in inferward("scan", target).error_line
