import pytest

from inferward.domain.errors import BadInputError
from inferward.inventory.definitions import kubernetes
from inferward.inventory.definitions.definition import Definition
from tests.support.manifests import (
    IMAGE,
    command_of,
    container,
    deployment,
    env_of,
    pod_template,
    read,
    read_files,
    read_one,
    resource,
)

TEMPLATE = pod_template()
JOB = {"template": TEMPLATE}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("apiVersion: v1\nkind: ConfigMap", True),
        ('[{"apiVersion": "v1", "kind": "Pod"}]', True),
        ("services: {web: {image: nginx}}", False),
        ("kind: dog\nmetadata: {}", False),
    ],
)
def test_a_file_is_recognised_by_its_content(text, expected):
    assert kubernetes.recognises(Definition("x.yaml", text)) is expected


@pytest.mark.parametrize(
    ("kind", "spec", "is_open"),
    [
        ("Pod", TEMPLATE["spec"], False),
        *((kind, JOB, False) for kind in ("StatefulSet", "DaemonSet", "Job", "DeploymentConfig")),
        ("CronJob", {"jobTemplate": {"spec": JOB}}, False),
        ("JobSet", {"replicatedJobs": [{"name": "a", "template": {"spec": JOB}}]}, False),
        ("LeaderWorkerSet", {"leaderWorkerTemplate": {"workerTemplate": TEMPLATE}}, False),
        ("Novel", {"a": [{"b": {"containers": [container()]}}]}, True),
        ("Graph", {"services": {"a": {"extraPodSpec": {"mainContainer": container()}}}}, True),
    ],
)
def test_a_container_is_found_at_any_depth(kind, spec, is_open):
    workload = read_one(resource(kind, spec=spec))
    assert (workload.id, workload.name) == (f"manifest/default/{kind}/chat/server", "chat")
    assert (workload.image.reference, bool(workload.invocation.open_flags)) == (IMAGE, is_open)


@pytest.mark.parametrize(
    "holder",
    [
        resource("List", items=[deployment()]),
        resource("DeploymentList", items=[{k: v for k, v in deployment().items() if k != "kind"}]),
        resource("Template", objects=[deployment()]),
    ],
)
def test_lists_and_templates_are_opened(holder):
    assert read_one(holder).id == "manifest/default/Deployment/chat/server"


def test_a_templates_parameter_takes_its_default_or_stays_unresolved():
    app = deployment(image="${IMAGE}", command=["sh", "-c", "vllm serve ${MODEL}"])
    parameters = [{"name": "IMAGE", "value": IMAGE}, {"name": "MODEL"}]
    workload = read_one(resource("Template", objects=[app], parameters=parameters))
    assert (workload.image.reference, env_of(workload)) == (IMAGE, {"MODEL": "<$MODEL>"})
    assert workload.notes


@pytest.mark.parametrize(
    "other",
    [
        resource("CustomResourceDefinition", spec={"example": TEMPLATE}),
        resource("Novel", status={"applied": TEMPLATE}),
        resource("ControllerRevision", data={"spec": JOB}),
        resource("ClusterPolicy", api="kyverno.io/v1", spec={"pattern": TEMPLATE}),
        resource("ImageRepository", api="image.toolkit.fluxcd.io/v1", spec={"image": IMAGE}),
        resource("HelmRelease", api="helm.toolkit.fluxcd.io/v2", spec={"chart": "redis"}),
    ],
)
def test_what_only_looks_like_a_pod_is_passed_over_quietly(other):
    found = read(other)
    assert (found.workloads, found.skipped, found.warnings) == ([], [], [])


def test_every_kind_of_container_is_listed():
    pod = {
        "initContainers": [container(name="init")],
        "ephemeralContainers": [container(name="debug")],
    }
    names = [each.origin.container for each in read(deployment(pod)).workloads]
    assert names == ["server", "init", "debug"]


def test_templates_that_share_a_container_name_get_their_roles_and_variables():
    template = pod_template(args=["--size=$(LWS_GROUP_SIZE)"])
    spec = {"leaderWorkerTemplate": {"leaderTemplate": template, "workerTemplate": template}}
    leader, worker = read(resource("LeaderWorkerSet", spec=spec)).workloads
    assert leader.id.endswith("/chat/leader/server") and worker.id.endswith("/chat/worker/server")
    assert command_of(leader) == ["--size=<$LWS_GROUP_SIZE>"]


def test_a_variable_that_an_unknown_controller_may_set_is_not_empty():
    template = pod_template(command=["sh", "-c", "vllm serve m --node-rank $RANK $(MORE)"])
    workload = read_one(resource("Novel", spec={"template": template}))
    assert env_of(workload)["RANK"] == "<$RANK>"
    assert command_of(workload)[2].endswith("<$MORE>")


def test_an_image_that_a_trigger_sets_is_unknown():
    triggers = [{"type": "ImageChange", "imageChangeParams": {"containerNames": ["server"]}}]
    assert read_one(resource("DeploymentConfig", spec={**JOB, "triggers": triggers})).image.missing


@pytest.mark.parametrize(
    ("kind", "api", "spec", "command"),
    [
        (
            "Model",
            "kubeai.org/v1",
            {"engine": "VLLM", "url": "hf://a/b", "args": ["--x"]},
            ["vllm", "serve", "a/b", "--x"],
        ),
        (
            "VLLMRuntime",
            "production-stack.vllm.ai/v1alpha1",
            {"model": {"modelURL": "a/b"}, "vllmConfig": {"extraArgs": ["--x"]}},
            ["vllm", "serve", "a/b", "--x"],
        ),
        ("NIMService", "apps.nvidia.com/v1alpha1", {"image": {"repository": "n", "tag": "1"}}, []),
    ],
)
def test_an_operators_object_is_listed_with_the_rest_of_its_launch_open(kind, api, spec, command):
    workload = read_one(resource(kind, api=api, spec=spec))
    assert command_of(workload) == command
    assert workload.invocation.open_flags and workload.invocation.open_variables


@pytest.mark.parametrize(
    ("kind", "api", "spec"),
    [
        ("HelmRelease", "helm.toolkit.fluxcd.io/v2", {"chart": {"spec": {"chart": "vllm-stack"}}}),
        (
            "Application",
            "argoproj.io/v1alpha1",
            {"source": {"helm": {"values": f"image: {IMAGE}"}}},
        ),
        ("Workspace", "kaito.sh/v1beta1", {}),
        ("Novel", "example.org/v1", {"engine": {"image": IMAGE}}),
    ],
)
def test_an_engine_that_is_only_named_gives_a_warning(kind, api, spec):
    [warning] = read(resource(kind, api=api, spec=spec)).warnings
    assert warning.startswith(f"app.yaml:2: {kind} chat may start a server")


@pytest.mark.parametrize(
    "broken",
    [
        resource("Deployment", "broken", spec=None),
        resource("Pod", "broken", spec={"containers": ["server"]}),
        {"apiVersion": "v1", "spec": TEMPLATE["spec"]},
    ],
)
def test_a_broken_object_is_skipped_and_the_rest_is_read(broken):
    found = read(broken, deployment())
    assert (len(found.skipped), len(found.workloads)) == (1, 1)


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ({"namespaces": ("llm",)}, 1),
        ({"namespaces": ("web",)}, 0),
        ({"selector": "app in (chat, embed),team,!tier,x!=y"}, 1),
        ({"selector": "app==embed"}, 0),
        ({"selector": "app notin (chat)"}, 0),
    ],
)
def test_namespaces_and_selectors_apply_to_files(options, count):
    app = deployment(meta={"namespace": "llm", "labels": {"team": "a"}})
    assert len(read(app, **options).workloads) == count


def test_a_selector_that_cannot_be_read_is_refused():
    with pytest.raises(BadInputError, match="not a label selector"):
        read(deployment(), selector="app in chat")


def test_settings_keep_their_lines_and_their_spelling():
    text = """\
kind: Pod
metadata: {name: chat}
spec:
  containers:
    - name: server
      image: llama
      args: [--flash-attn, on, 0.90]
      env:
        - {name: A, value: b}
      securityContext: {privileged: yes}
"""
    [workload] = read_files({"p.yaml": text}).workloads
    lines = {name: place.line for name, place in workload.places.items()}
    assert lines == {"image": 6, "command": 7, "env.A": 9, "privileged": 10}
    assert command_of(workload) == ["--flash-attn", "on", "0.90"]
