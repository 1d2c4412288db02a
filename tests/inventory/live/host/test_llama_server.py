"""`host://` on a real llama-server, which runs without a model as a router."""

import os
import shutil

import pytest

from tests.support.command import inferward, scan_one, versions
from tests.support.host_servers import serving
from tests.support.programs import conda_environment, program

ON_LOOPBACK = ("--host", "127.0.0.1", "--offline")


@pytest.fixture
def prefix():
    return conda_environment("llama-runnable").resolve()


def test_a_running_llama_server_gives_its_build_flags_and_privileges(prefix):
    command = [program("setpriv"), "--no-new-privs", prefix / "bin/llama-server", *ON_LOOPBACK]
    with serving(command, LLAMA_ARG_CTX_SIZE="512") as server:
        found = scan_one(server.target)
        assert inferward("doctor", server.target).status == 0
    assert found["id"].endswith(f"/llama-server-{server.port}")
    assert [(c["name"], c["version"]) for c in found["components"]] == [("llama.cpp", "b7880")]
    flags = {"host": "127.0.0.1", "offline": True, "port": server.port, "ctx-size": 512}
    assert found["launch"]["flags"] == flags
    assert found["launch"]["unresolved"] == ["the models that the router loads"]
    assert found["surroundings"]["privileges"]["may_escalate"] is False


@pytest.mark.parametrize("replaced", ["llama-server-mine", "libllama.so.0"])
def test_a_file_that_was_replaced_after_the_start_no_longer_tells_the_build(
    prefix, tmp_path, replaced
):
    shutil.copy(prefix / "bin/llama-server", tmp_path / "llama-server-mine")
    shutil.copy(prefix / "lib/libllama.so.0", tmp_path)
    (tmp_path / "llm").symlink_to("llama-server-mine")
    with serving(
        [tmp_path / "llm", *ON_LOOPBACK], LD_LIBRARY_PATH=f"{tmp_path}:{prefix}/lib"
    ) as server:
        before = scan_one(server.target)
        os.replace(shutil.copy(tmp_path / replaced, tmp_path / "new"), tmp_path / replaced)
        after = scan_one(server.target)
    assert before["launch"]["flags"]["host"] == after["launch"]["flags"]["host"] == "127.0.0.1"
    assert len(versions(before, "llama.cpp", serving=True)) == 1
    assert "held when the server started" not in str(before)
    assert f"{replaced} held when the server started" in str(after["components"])
