import pytest

from inferward.domain.missing import Missing
from inferward.inventory.launch.volume_files import EMPTY
from tests.support.manifests import config_map, container, deployment, read, read_one

MAP = config_map({"a.yaml": "one", "b.yaml": "two"}, binaryData={"c.bin": "dGhyZWU="})
WHOLE = {"configMap": {"name": "runtime"}}
CHOSEN = {"configMap": {"name": "runtime", "items": [{"key": "a.yaml", "path": "sub/x.yaml"}]}}
WITH_SECRET = {"projected": {"sources": [{"secret": {"name": "keys"}}, WHOLE]}}


def mounted(volume, *others, pod=None, **mount):
    mounts = [{"name": "v", "mountPath": "/data/", **mount}]
    app = deployment({"volumes": [{"name": "v", **volume}], **(pod or {})}, volumeMounts=mounts)
    return read(app, *others).workloads[0].invocation.volumes[0]


@pytest.mark.parametrize(
    ("volume", "mount", "path", "expected"),
    [
        (WHOLE, {}, "a.yaml", b"one"),
        (WHOLE, {}, "c.bin", b"three"),
        (WHOLE, {}, "absent", None),
        (WHOLE, {"subPath": "b.yaml"}, "", b"two"),
        (CHOSEN, {}, "sub/x.yaml", b"one"),
        (CHOSEN, {}, "b.yaml", None),
        (CHOSEN, {"subPath": "sub"}, "x.yaml", b"one"),
        (WITH_SECRET, {}, "a.yaml", b"one"),
        (WITH_SECRET, {}, "token", Missing),
        ({"configMap": {"name": "unseen"}}, {}, "a.yaml", Missing),
    ],
)
def test_a_config_maps_files_are_where_the_kubelet_puts_them(volume, mount, path, expected):
    content = mounted(volume, MAP, **mount).files.read(path)
    assert (Missing if isinstance(content, Missing) else content) == expected


@pytest.mark.parametrize(
    ("volume", "expected"),
    [
        ({"hostPath": {"path": "/srv"}}, ("host", "/srv", False)),
        ({"persistentVolumeClaim": {"claimName": "m", "readOnly": True}}, ("volume", "m", True)),
        ({"secret": {"secretName": "keys"}}, ("secret", "keys", True)),
        ({"cephfs": {}}, ("volume", None, False)),
    ],
)
def test_other_volumes_are_out_of_sight(volume, expected):
    found = mounted(volume)
    mount = found.mount
    assert (found.files, mount.target) == (None, "/data")
    assert (mount.kind, mount.source, mount.read_only) == expected


@pytest.mark.parametrize(("read_only", "files"), [(True, EMPTY), (False, None)])
def test_an_empty_dir_is_empty_unless_another_container_can_write_to_it(read_only, files):
    other = container(
        name="init", volumeMounts=[{"name": "v", "mountPath": "/x", "readOnly": read_only}]
    )
    assert mounted({"emptyDir": {}}, pod={"initContainers": [other]}).files == files


def hooked(script):
    return deployment(lifecycle={"postStart": {"exec": {"command": ["/bin/sh", "-c", script]}}})


@pytest.mark.parametrize(
    ("script", "replaced"),
    [
        ("until curl -sf localhost:8000/health >/dev/null 2>&1; do sleep 1; done", set()),
        ("ollama pull llama3 > /proc/1/fd/1", set()),
        ("sleep 1 && pip install vllm==0.20.0", {"", "vllm"}),
        ("echo 'x = 1' >> /usr/lib/python3/dist-packages/vllm/envs.py", {"*"}),
        ("curl -so /opt/patch.py https://example.org/p", {"*"}),
        ("cp /patches/* /opt/", {"*"}),
        ("/scripts/prepare.sh", {"*"}),
    ],
)
def test_a_post_start_hook_may_replace_packages(script, replaced):
    assert set(read_one(hooked(script)).invocation.replaced) == replaced


def test_a_server_that_a_hook_starts_is_a_workload_of_its_own():
    _, started = read(hooked("nohup vllm serve m &")).workloads
    assert started.id.endswith("/server/postStart")
    assert "nohup vllm serve m &" in started.invocation.words
