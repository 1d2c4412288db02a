"""What volumes show, hide and put in doubt."""

import json

import pytest

from tests.support.chat_deployment import RISKY, SHM, config_map, mounting, variables
from tests.support.command import verdict, versions
from tests.support.images import SITE
from tests.support.layers import Symlink

SETTINGS = "mm-processor-cache-type: shm\nenable-scale-out: true\n"
FROM_MAP = {"configMap": {"name": "files"}}
MODULE = ["python3", "-m", "vllm.entrypoints.openai.api_server"]


def test_a_mounted_configuration_is_read_in_place_of_the_images(run_in, tmp_path):
    found = run_in(
        config_map("files", {"vllm.yaml": SETTINGS}),
        files={"/etc/vllm/vllm.yaml": "port: 1\n"},
        args=["/model", "--config", "/etc/vllm/vllm.yaml"],
        **mounting("/etc/vllm", FROM_MAP),
    )
    assert verdict(found, SHM) == "exposed"
    assert "port" not in found["launch"]["flags"]
    assert found["places"]["flags.enable-scale-out"]["file"] == str(tmp_path / "chat.yaml")


@pytest.mark.parametrize("target", ["/etc/vllm", "/etc", "/link", "/etc/vllm/vllm.yaml"])
def test_an_unseen_volume_hides_the_images_configuration(run_in, target):
    files = {"/etc/vllm/vllm.yaml": "port: 1\n", "/link": Symlink("etc/vllm")}
    found = run_in(files=files, args=["/m", "--config", "/etc/vllm/vllm.yaml"], **mounting(target))
    assert verdict(found, SHM) == "unknown"
    assert "which is mounted from" in found["launch"]["unresolved"][0]


def test_a_mounted_script_is_followed(run_in):
    script = f"#!/bin/sh\nexec vllm serve {' '.join(RISKY)} --port $PORT\n"
    found = run_in(
        config_map("files", {"start.sh": script}),
        command=["/scripts/start.sh"],
        env=variables(PORT="81"),
        **mounting("/scripts", FROM_MAP),
    )
    assert (verdict(found, SHM), found["launch"]["flags"]["port"]) == ("exposed", 81)


def test_a_cached_launch_is_read_again_once_its_mounted_file_changes(run_in):
    def scan(settings):
        return run_in(
            config_map("files", {"vllm.yaml": settings}),
            files={"/start": "#!/bin/sh\nexec vllm serve /model --config /etc/vllm/vllm.yaml\n"},
            command=["/start"],
            **mounting("/etc/vllm", FROM_MAP),
        )

    seen = [verdict(scan(each), SHM) for each in ("port: 1\n", "port: 1\n", SETTINGS)]
    assert seen == ["not_exposed", "not_exposed", "exposed"]


@pytest.mark.parametrize(
    ("target", "more"),
    [
        (SITE, {}),
        ("/usr/local", {}),
        (f"{SITE}/vllm", {}),
        (f"{SITE}/vllm/entrypoints/openai/api_server.py", {}),
        (f"{SITE}/vllm/transformers_utils/configs", {}),
        (f"{SITE}/patch.pth", {}),
        ("/usr/local/bin/vllm", {}),
        ("/usr/local/sbin", {}),
        ("/root", {}),
        ("/data", {"env": variables(HOME="/data")}),
        ("/code", {"env": variables(PYTHONPATH="/code/src")}),
        ("/code", {"command": MODULE, "workingDir": "/code"}),
    ],
)
def test_a_volume_that_could_hold_another_engine_leaves_its_version_unknown(run_in, target, more):
    found = run_in(version="0.32.0", args=["--model", *RISKY], **mounting(target), **more)
    assert None in versions(found, "vllm")
    assert verdict(found, SHM) == "unknown"


@pytest.mark.parametrize(
    ("target", "source", "more"),
    [
        ("/models", None, {}),
        ("/root/.cache/huggingface", None, {}),
        ("/root", None, {"env": variables(PYTHONNOUSERSITE="1")}),
        ("/tmp", {"emptyDir": {}}, {"env": variables(HOME="/tmp")}),
        (
            "/usr/local/nvidia",
            None,
            {"env": variables(PATH="/usr/local/nvidia/bin:/usr/local/bin")},
        ),
        (f"{SITE}/vllm/model_executor/layers/fused_moe/configs", None, {}),
        ("/models", None, {"env": variables(PYTHONPATH="/nothing/here")}),
        ("/models", None, {"workingDir": "/models"}),
        ("/models", None, {"envFrom": [{"secretRef": {"name": "token"}}]}),
    ],
)
def test_an_ordinary_volume_leaves_the_version_known(run_in, target, source, more):
    found = run_in(version="0.32.0", args=RISKY, **mounting(target, source), **more)
    assert (versions(found, "vllm"), verdict(found, SHM)) == (["0.32.0"], None)


def test_a_volume_hides_the_images_model(run_in):
    files = {"/model/config.json": json.dumps({"architectures": ["LlamaForCausalLM"]})}
    assert verdict(run_in(files=files, args=RISKY), SHM) == "not_exposed"
    assert verdict(run_in(files=files, args=RISKY, **mounting("/model")), SHM) == "exposed"


def test_unseen_variables_put_the_images_own_in_doubt(run_in):
    found = run_in(
        config={"Env": ["CACHE=lru"]},
        command=["sh", "-c", 'vllm serve /m --enable-scale-out --mm-processor-cache-type "$CACHE"'],
        envFrom=[{"configMapRef": {"name": "elsewhere"}}],
    )
    assert found["launch"]["doubted_flags"] == ["mm-processor-cache-type"]
    assert verdict(found, SHM) == "unknown"
