"""Manifests through the command line, with an image that holds vLLM 0.31.0."""

import pytest

from tests.support.command import scan_one, scan_report, verdict
from tests.support.images import vllm_image
from tests.support.manifests import as_yaml, config_map, deployment, resource, variables

#: It needs the shared-memory cache and the scale-out routes.
ADVISORY = "GHSA-6757-hggm-hp2w"
EXPOSING = "--mm-processor-cache-type shm --enable-scale-out"
CLOSED = ["a/b", "--mm-processor-cache-type", "lru"]


@pytest.fixture
def image(tmp_path_factory):
    return vllm_image(tmp_path_factory.mktemp("image"))


def write(folder, files):
    for name, objects in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(as_yaml(*objects))


def with_mounted(**fields):
    volumes = [{"name": "v", "configMap": {"name": "runtime"}}]
    mounts = [{"name": "v", "mountPath": "/etc/chat"}]
    return deployment({"volumes": volumes}, volumeMounts=mounts, **fields)


def llm_service(**fields):
    spec = {"template": {"containers": [{"name": "main", **fields}]}}
    return resource("LLMInferenceService", api="serving.kserve.io/v1alpha2", spec=spec)


CONFIGURED = with_mounted(args=["a/b", "--config", "/etc/chat/c.yaml"])


@pytest.mark.parametrize(
    ("objects", "expected"),
    [
        ([deployment(args=CLOSED)], "not_exposed"),
        ([CONFIGURED], "unknown"),
        (
            [
                CONFIGURED,
                config_map({"c.yaml": "mm-processor-cache-type: shm\nenable-scale-out: true"}),
            ],
            "exposed",
        ),
        (
            [
                with_mounted(command=["sh", "/etc/chat/run.sh"]),
                config_map({"run.sh": f"exec vllm serve a/b {EXPOSING}"}),
            ],
            "exposed",
        ),
        ([llm_service()], "unknown"),
    ],
)
def test_a_verdict_follows_the_manifest(tmp_path, image, objects, expected):
    write(tmp_path, {"app.yaml": objects})
    assert verdict(scan_one(tmp_path, "--image", image), ADVISORY) == expected


def test_an_llm_services_flags_come_from_its_variable_and_its_arguments(tmp_path, image):
    service = llm_service(env=variables(VLLM_ADDITIONAL_ARGS="--port 1"), args=["--seed 2"])
    write(tmp_path, {"app.yaml": [service]})
    flags = scan_one(tmp_path, "--image", image)["launch"]["flags"]
    assert flags == {"model": "$MODEL_DIR", "port": 1, "seed": 2}


def patch_of(kind):
    return {"patches": [{"target": {"kind": kind}, "patch": "[]"}]}


@pytest.mark.parametrize(
    ("overlay", "expected"),
    [
        ({"namePrefix": "prod-"}, "not_exposed"),
        (patch_of("Ingress"), "not_exposed"),
        (patch_of("Deployment"), "unknown"),
        ({"patches": [{"patch": as_yaml(resource("Deployment"))}]}, "unknown"),
        ({"components": ["../more"]}, "unknown"),
        ({"configMapGenerator": [{"name": "runtime", "behavior": "merge"}]}, "unknown"),
    ],
)
def test_what_an_overlay_changes_is_not_read_as_complete(tmp_path, image, overlay, expected):
    app = deployment(
        args=[*CLOSED[:2], "$(CACHE)", "--enable-scale-out"],
        envFrom=[{"configMapRef": {"name": "runtime"}}],
    )
    files = {
        "base/app.yaml": [app, config_map({"CACHE": "lru"})],
        "base/kustomization.yaml": [{"resources": ["app.yaml"]}],
        "prod/kustomization.yaml": [{"resources": ["../base"], **overlay}],
    }
    write(tmp_path, files)
    report = scan_report(tmp_path, "--image", image)
    assert [verdict(each, ADVISORY) for each in report["deployments"]] == [expected]
    is_warned = any("was not applied" in each for each in report["warnings"])
    assert is_warned == ("namePrefix" not in overlay)


@pytest.mark.parametrize(
    "fields", [{"args": CLOSED}, {"command": ["sh", "-c", f"vllm serve {' '.join(CLOSED)}\n"]}]
)
def test_a_patch_beside_a_named_file_may_take_a_flag_away(tmp_path, image, fields):
    build = {"resources": ["app.yaml"], **patch_of("Deployment")}
    write(tmp_path, {"app.yaml": [deployment(**fields)], "kustomization.yaml": [build]})
    found = scan_one(tmp_path / "app.yaml", "--image", image)
    assert (verdict(found, ADVISORY), found["launch"]["flags"]["model"]) == ("unknown", "a/b")


def test_an_image_that_a_kustomization_renames_is_not_read(tmp_path):
    build = {"resources": ["app.yaml"], "images": [{"name": "vllm/vllm-openai", "newTag": "v1"}]}
    write(tmp_path, {"app.yaml": [deployment(args=CLOSED)], "kustomization.yaml": [build]})
    assert any("kustomization.yaml" in each for each in scan_one(tmp_path)["launch"]["unresolved"])
