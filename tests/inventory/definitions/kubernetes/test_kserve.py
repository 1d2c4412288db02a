import pytest

from inferward.inventory.launch.invocation import HubModel
from tests.support.manifests import (
    IMAGE,
    command_of,
    container,
    env_of,
    live,
    read,
    read_one,
    resource,
    running_pod,
    variables,
)

API = "serving.kserve.io/v1beta1"
MAIN = "kserve-container"


def runtime(kind="ServingRuntime", name="mine", format_name="vLLM", spec=None, **fields):
    formats = [{"name": format_name, "autoSelect": True}]
    own = {"containers": [container(name=MAIN, **fields)], "supportedModelFormats": formats}
    return resource(kind, name, API, spec={**own, **(spec or {})})


def service(format_name="vLLM", **model):
    predictor = {"model": {"modelFormat": {"name": format_name}, **model}}
    return resource("InferenceService", api=API, spec={"predictor": predictor})


@pytest.mark.parametrize("kind", ["ServingRuntime", "ClusterServingRuntime"])
def test_a_service_is_merged_with_its_runtime(kind):
    base = runtime(kind, args=["--name={{.Name}}"], env=variables(A="1", B="1"))
    own = service(runtime="mine", args=["--x"], env=variables(B="2"), storageUri="hf://a/b:main")
    workload = read_one(base, own)
    assert workload.id == f"manifest/default/InferenceService/chat/{MAIN}"
    assert (command_of(workload), env_of(workload)) == (
        ["--name=chat", "--x"],
        {"A": "1", "B": "2"},
    )
    assert (workload.image.reference, workload.invocation.open_flags) == (IMAGE, None)
    [volume] = workload.invocation.volumes
    assert (volume.mount.target, volume.model) == ("/mnt/models", HubModel("a/b", "main"))
    assert workload.surroundings.routes


def test_a_runtime_that_only_fits_the_format_leaves_flags_open():
    workload = read_one(runtime(), service())
    assert workload.image.reference == IMAGE and workload.invocation.open_flags


def test_without_its_runtime_a_service_has_only_its_engine_and_arguments():
    workload = read_one(service(runtime="unseen", args=["--x"]))
    invocation = workload.invocation
    assert (workload.engine, workload.image.reference, invocation.entrypoint) == (
        "vllm",
        None,
        None,
    )
    assert workload.image.missing and invocation.open_flags and invocation.open_variables


@pytest.mark.parametrize(("format_name", "count"), [("pytorch", 1), ("sklearn", 0)])
def test_an_unseen_runtime_that_could_be_an_engine_gives_a_warning(format_name, count):
    assert len(read(service(format_name, runtime="unseen")).warnings) == count


@pytest.mark.parametrize(
    ("name", "model", "expected"),
    [
        ("mine", {"runtimeVersion": "v2"}, "a/b:v2"),
        ("kserve-vllmserver", {}, "a/b-cpu:v1"),
        (
            "kserve-huggingfaceserver",
            {"resources": {"limits": {"nvidia.com/gpu": 1}}},
            "a/b:v1-gpu",
        ),
    ],
)
def test_the_image_is_the_build_that_kserve_picks(name, model, expected):
    workload = read_one(runtime(name=name, image="a/b:v1"), service(runtime=name, **model))
    assert workload.image.reference == expected


def test_a_runtime_alone_is_open_to_what_a_service_adds():
    workers = {"workerSpec": {"containers": [container(name="worker")]}}
    head, worker = read(runtime(spec=workers, args=["--name={{.Name}}"])).workloads
    assert command_of(head) == ["--name=<{{.Name}}>"] and head.invocation.open_flags
    assert env_of(head)["TENSOR_PARALLEL_SIZE"] == "<$TENSOR_PARALLEL_SIZE>"
    assert (head.engine, worker.engine) == ("vllm", None)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--model_id=a/b", "--x"], ["vllm", "serve", "--model=a/b", "--x"]),
        (["--max_length", "9"], ["vllm", "serve", "/mnt/models", "--max-model-len", "9"]),
        (["--backend=huggingface"], ["--backend=huggingface"]),
    ],
)
def test_the_hugging_face_server_is_read_as_vllm(arguments, expected):
    pod = running_pod("a", image="kserve/huggingfaceserver:v1", args=arguments)
    pod["spec"]["containers"][0]["name"] = MAIN
    assert command_of(read_one(service("huggingface", args=arguments))) == expected
    assert command_of(live(pod)[0]) == expected


def test_a_pod_has_the_model_that_its_init_container_downloads():
    mounts = [{"name": "m", "mountPath": "/mnt/models"}]
    init = container(
        name="storage-initializer", args=["hf://a/b", "/mnt/models"], volumeMounts=mounts
    )
    spec = {"initContainers": [init], "volumes": [{"name": "m", "emptyDir": {}}]}
    [volume] = live(running_pod("a", pod=spec, volumeMounts=mounts))[0].invocation.volumes
    assert (volume.model, volume.files) == (HubModel("a/b"), None)


def main(**fields):
    return {"containers": [{"name": "main", **fields}]}


def llm(kind="LLMInferenceService", name="chat", **spec):
    return resource(kind, name, API, spec=spec)


def test_an_llm_service_without_its_preset_gets_the_usual_command():
    template = main(env=variables(VLLM_ADDITIONAL_ARGS="--x"))
    workload = read_one(llm(template=template, parallelism={"tensor": 2}))
    script = "vllm serve $MODEL_DIR --tensor-parallel-size=2 $VLLM_ADDITIONAL_ARGS $*"
    assert script in command_of(workload)[2]
    assert workload.invocation.open_flags and workload.invocation.open_variables


def test_an_llm_service_is_laid_over_its_preset_and_its_bases():
    kind = "LLMInferenceServiceConfig"
    command = ["vllm", "serve", "{{ .Spec.Model.Name }}"]
    preset = llm(kind, "kserve-config-llm-template", template=main(image="old", command=command))
    base = llm(kind, "base", template=main(image=IMAGE), model={"name": "a/b"})
    workload = read_one(preset, base, llm(baseRefs=[{"name": "base"}], template=main(args=["--x"])))
    assert (workload.image.reference, workload.invocation.open_flags) == (IMAGE, None)
    assert command_of(workload) == ["vllm", "serve", "a/b", "--x"]


def test_each_role_of_an_llm_service_is_a_workload():
    found = read(llm(worker=main(), prefill={"replicas": 1})).workloads
    assert [each.id.split("/")[-2] for each in found] == ["main", "worker", "prefill"]
