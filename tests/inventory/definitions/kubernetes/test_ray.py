import pytest

from tests.support.manifests import (
    as_yaml,
    command_of,
    env_of,
    live,
    pod_template,
    read,
    read_one,
    resource,
    running_pod,
    variables,
)

START = "ray start --head --block"
HEAD = {"headGroupSpec": {"template": pod_template()}}
MODEL = {"model_loading_config": {"model_id": "chat", "model_source": "a/b"}}


@pytest.mark.parametrize(
    ("fields", "overwrite", "expected"),
    [
        ({}, "false", ["/bin/bash", "-c", "--", START]),
        (
            {"command": ["a"], "args": ["b c"]},
            "false",
            ["/bin/bash", "-c", "--", f"a b c && {START}"],
        ),
        ({"command": ["sh", "-c", "ray start"]}, "false", ["sh", "-c", "ray start"]),
        ({"args": ["$(KUBERAY_GEN_RAY_START_CMD)"]}, "true", [START]),
    ],
)
def test_kuberay_adds_ray_start_unless_told_not_to(fields, overwrite, expected):
    meta = {"annotations": {"ray.io/overwrite-container-cmd": overwrite}}
    spec = {"headGroupSpec": {"template": pod_template(**fields)}}
    assert command_of(read_one(resource("RayCluster", meta=meta, spec=spec))) == expected


def serving(*configs, worker=None, **application):
    config = as_yaml({"applications": [{"args": {"llm_configs": configs}, **application}]})
    workers = {"workerGroupSpecs": [{"groupName": "gpu", "template": worker}]} if worker else {}
    spec = {"serveConfigV2": config, "rayClusterConfig": {**HEAD, **workers}}
    return resource("RayService", meta={"namespace": "llm"}, spec=spec)


def test_each_model_takes_the_place_of_the_head():
    settings = {"max_model_len": 9, "enforce_eager": True, "a": False, "limits": {"image": 0}}
    first = {**MODEL, "engine_kwargs": settings, "runtime_env": {"env_vars": {"A": "1"}}}
    one, two = read(serving(first, {"model_loading_config": {"model_id": "c/d"}})).workloads
    flags = ["--max-model-len", "9", "--enforce-eager", "--no-a", "--limits", '{"image": 0}']
    assert command_of(one) == ["vllm", "serve", "a/b", *flags]
    assert command_of(two) == ["vllm", "serve", "c/d"]
    assert (env_of(one)["A"], one.id) == ("1", "manifest/llm/RayService/chat/server/chat")
    assert one.invocation.open_flags and "Ray Serve answers" in one.notes[0]


@pytest.mark.parametrize(
    ("service", "is_replaced"),
    [
        (serving(MODEL, worker=pod_template()), False),
        (serving(MODEL, worker=pod_template(image="other")), True),
        (serving(MODEL, runtime_env={"pip": ["vllm==0.20.0"]}), True),
    ],
)
def test_the_engine_may_not_be_the_one_in_the_heads_image(service, is_replaced):
    assert ("*" in read(service).workloads[0].invocation.replaced) == is_replaced


def test_a_variable_that_only_the_workers_have_is_unresolved():
    service = serving(MODEL, worker=pod_template(env=variables(A="1")))
    assert env_of(read(service).workloads[0])["A"] == "<$A>"


@pytest.mark.parametrize("service", [serving("model.yaml"), serving(import_path="my_vllm:app")])
def test_an_application_that_cannot_be_read_has_an_unresolved_launch(service):
    workload = read_one(service)
    assert (workload.engine, command_of(workload)) == ("vllm", ["<serve>"])


def test_a_live_head_serves_what_its_ray_service_says():
    labels = {"ray.io/node-type": "head", "ray.io/serve": "true"}
    pod = running_pod("a", ("RayCluster", "chat-raycluster-x7k2p"), labels)
    [workload] = live(pod, serving(MODEL))
    assert workload.id == "k8s/prod/llm/RayService/chat/server/chat"
    assert command_of(workload) == ["vllm", "serve", "a/b"] and workload.image.pinned
    assert command_of(live(pod)[0]) == ["<serve>"]


def test_a_server_that_a_ray_job_starts_is_listed():
    job = resource("RayJob", spec={"entrypoint": "vllm serve a/b", "rayClusterSpec": HEAD})
    assert command_of(read(job).workloads[1]) == ["sh", "-c", "vllm serve a/b"]
