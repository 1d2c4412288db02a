"""Lists of changes in the forms that Docker's and Podman's storage drivers give."""

from pathlib import PurePosixPath

import pytest

from inferward.inventory.live.containers.changes import Step, changes_of, replaced_code
from tests.support.images import SITE

KINDS = {"C": 0, "A": 1, "D": 2}


def changes(*lines, mounts=(), named=()):
    """Each line is as `docker diff` prints it. Folders that no line names count as changed."""
    kinds = {line[2:]: KINDS[line[0]] for line in lines}
    parents = {str(up): 0 for path in kinds for up in PurePosixPath(path).parents[:-1]}
    diff = [{"Path": path, "Kind": kind} for path, kind in (parents | kinds).items()]
    return changes_of(diff, mounts, named)


def fetching(found):
    return [(step.name, path) for step, path in found.steps if step is not Step.MAKE_FOLDER]


@pytest.mark.parametrize(
    "line",
    [
        f"A {SITE}/vllm/__pycache__/envs.cpython-312.pyc",
        "A /root/.cache/huggingface/hub/models--a--b/blobs/1f",
        "A /root/.cache/vllm",
        "A /root/.config/vllm/usage_stats.json",
        "A /root/.triton/cache/1f/cuda_utils.so",
        "A /root/.ollama/id_ed25519",
        "A /root/.bash_history",
        "A /tmp/ray/session/logs/x",
        "A /var/log/x",
        "A /usr/lib/x86_64-linux-gnu/libcuda.so.570.1",
        "A /usr/lib64/libnvidia-ml.so.1",
        "A /usr/bin/nvidia-smi",
        "A /etc/ld.so.conf.d/00-nvcr-123.conf",
        "C /etc/ld.so.cache",
        "A /usr/sbin/docker-init",
        "A /weights/model.safetensors",
        "A /mnt/models",
        "A /mnt/models/hidden.py",
        "C /etc",
    ],
)
def test_noise_is_passed_over(line):
    assert changes(line, mounts=["/mnt/models"], named=["/tmp", "/root/.cache"]).steps == ()


@pytest.mark.parametrize(
    "path",
    [
        "/etc/vllm/config.yaml",
        "/model/config.json",
        "/tmp/start.sh",
        "/tmp/named/below",
        "/tmp/build/llama-server",
        "/root/.cache/pypoetry/virtualenvs/a/lib/python3.12/site-packages/six.py",
    ],
)
def test_what_a_launch_may_use_is_kept(path):
    assert changes(f"C {path}", named=["/tmp/named"]).paths == (path,)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (
            [f"C {SITE}/vllm/a.py", f"D {SITE}/vllm/b.py", f"A {SITE}/vllm/data/a.pt"],
            [("REMOVE", f"{SITE}/vllm"), ("FETCH_FOLDER", f"{SITE}/vllm")],
        ),
        (["D /app", "A /app/new"], [("REMOVE", "/app"), ("FETCH", "/app/new")]),
        (["A /app", "A /app/a"], [("REMOVE", "/app"), ("FETCH_FOLDER", "/app")]),
        (["A /app", "A /app/a", "A /app/m.gguf"], [("FETCH", "/app/a")]),
        (["A /mnt", "A /mnt/a", "A /mnt/models"], [("FETCH", "/mnt/a")]),
    ],
)
def test_a_folder_is_fetched_whole_unless_it_holds_weights_or_a_mount(lines, expected):
    assert fetching(changes(*lines, mounts=["/mnt/models"])) == expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (f"{SITE}/vllm-0.31.0.dist-info", {"vllm", ""}),
        (f"{SITE}/vllm/envs.py", {"vllm", ""}),
        (f"{SITE}/vllm_router/app.py", {""}),
        (f"{SITE}/triton/runtime.py", {""}),
        (f"{SITE}/__editable__.vllm.pth", {"*", ""}),
        ("/sgl-workspace/sglang/python/sglang/srt/server.py", {"sglang"}),
        ("/app/libllama.so.0", {"llama.cpp"}),
        ("/usr/bin/ollama", {"ollama"}),
        ("/vllm-workspace/bench.py", set()),
        ("/etc/vllm/config.yaml", set()),
    ],
)
def test_changed_code_is_put_down_to_its_engine(path, expected):
    assert set(replaced_code([path])) == expected
