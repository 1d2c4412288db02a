"""Units and Quadlets through the command line."""

import json

from tests.support.command import scan_one, scan_report, verdict, versions
from tests.support.host_servers import make_environment
from tests.support.processes import scan_process
from tests.support.units import write_files

SHARED_MEMORY = "GHSA-6757-hggm-hp2w"
FLAGS = "--mm-processor-cache-type shm \\\n# --enforce-eager \\\n  --enable-scale-out"


def test_a_folder_gives_its_servers_with_the_line_of_each_flag(tmp_path):
    files = {
        "a.service": "[Service]\nExecStart=/bin/false",
        "a.service.d/1.conf": f"[Service]\nExecStart=\nExecStart=%h/bin/vllm serve m {FLAGS}",
        "b.container": "[Container]\nImage=example.test/llama.cpp:server\nExec=-m a.gguf",
        "c.service": "[Service]\nExecStart=/usr/sbin/nginx",
    }
    write_files(tmp_path, files)
    a, b = scan_report(tmp_path)["deployments"]
    assert (a["id"], a["engine"], b["engine"]) == ("systemd/a.service", "vllm", "llama.cpp")
    assert set(a["launch"]["flags"]) == {"model", "mm-processor-cache-type", "enable-scale-out"}
    assert a["places"]["flags.enable-scale-out"]["line"] == 5
    assert (versions(a, "vllm"), verdict(a, SHARED_MEMORY)) == ([None], "unknown")


def test_an_unread_environment_file_keeps_a_flag_from_reading_as_unset(tmp_path):
    make_environment(tmp_path / "env", "0.31.0")

    def judged(lines):
        start = f"ExecStart={tmp_path}/env/bin/vllm serve m --limit-mm-per-prompt.image 1 $EXTRA"
        write_files(tmp_path, {"a.service": f"[Service]\n{start}\nEnvironment=EXTRA=\n{lines}"})
        return verdict(scan_one(tmp_path / "a.service", "--image", tmp_path / "env"), SHARED_MEMORY)

    assert judged("") == "not_exposed"
    assert judged("EnvironmentFile=/etc/default/a") == "unknown"


def test_a_piped_unit_shows_no_secret():
    unit = (
        "# /etc/systemd/system/a.service\r\n[Service]\r\nEnvironmentFile=/etc/a\r\n"
        'Environment=HF_TOKEN=hunter2 "ARGS=--api-key hunter3" KEY=hunter4\r\n'
        "ExecStart=vllm serve m --api-key ${KEY} $ARGS\r\n"
    )
    result = scan_process("-", piped=unit.encode("utf-16"))
    assert json.loads(result.out)["deployments"][0]["id"] == "systemd/a.service"
    assert "hunter" not in result.out + result.err
