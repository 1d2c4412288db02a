import pytest

from tests.support.manifests import (
    command_of,
    config_map,
    deployment,
    env_of,
    read,
    read_files,
    read_one,
    resource,
    variables,
)

FROM_MAP = {"configMapRef": {"name": "runtime"}}
FROM_SECRET = {"secretRef": {"name": "keys"}}


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("$(A)-$(A)", "1-1"),
        ("$$(A)", "$(A)"),
        ("$$$(A)", "$1"),
        ("$$$$", "$$"),
        ("$(UNDEFINED)", "$(UNDEFINED)"),
        ("$(A", "$(A"),
        ("$(x $$ $(A))", "$(x $$ $(A))"),
        ("$() $A ${A} $", "$() $A ${A} $"),
        ("$(EMPTY)", ""),
        ("$(DB_SERVICE_HOST)", "<$DB_SERVICE_HOST>"),
        ("--name={{ .Values.name }}", "--name=<{{ .Values.name }}>"),
        ("{% if a %}{{ b }}{% endif %}", "{% if a %}{{ b }}{% endif %}"),
    ],
)
def test_an_argument_expands_as_the_kubelet_expands_it(written, expected):
    workload = read_one(deployment(args=[written], env=variables(A="1", EMPTY="")))
    assert command_of(workload) == [expected]


def test_a_variable_sees_only_earlier_ones_and_the_last_definition_wins():
    env = [*variables(A="$(B)", B="$(C)-1"), *variables(B="$(B)-2")]
    workload = read_one(
        deployment(envFrom=[FROM_MAP], env=env), config_map({"C": "$(D)", "D": "d"})
    )
    assert env_of(workload) == {"A": "$(B)", "B": "$(D)-1-2", "C": "$(D)", "D": "d"}


def test_env_from_gives_its_keys_a_prefix():
    workload = read_one(deployment(envFrom=[{**FROM_MAP, "prefix": "X_"}]), config_map({"A": "1"}))
    assert (env_of(workload), workload.invocation.open_variables) == ({"X_A": "1"}, None)


def test_an_unseen_source_may_define_a_variable_but_not_a_shell_command():
    script = "echo $(date) $(nvidia-smi -L); vllm serve $(MODEL)"
    source = {"configMapRef": {"name": "runtime", "optional": True}}
    workload = read_one(deployment(args=[script], envFrom=[source]))
    assert command_of(workload) == ["echo $(date) $(nvidia-smi -L); vllm serve <$(MODEL)>"]
    why = workload.invocation.arguments[0].word.missing
    assert why.what == "the value of $MODEL, from the ConfigMap runtime"
    assert workload.invocation.open_variables


def test_a_secret_with_unknown_names_doubts_only_what_came_before_it():
    sources = [FROM_MAP, FROM_SECRET, {"configMapRef": {"name": "later"}}]
    maps = config_map({"A": "1"}), config_map({"B": "2"}, "later")
    workload = read_one(deployment(envFrom=sources, env=variables(C="3")), *maps)
    assert env_of(workload) == {"A": "<1>", "B": "2", "C": "3"}
    assert "--facts" in workload.invocation.open_variables.settle


def test_a_secret_gives_its_names_and_never_its_values():
    secret = resource("Secret", "keys", stringData={"TOKEN": "hunter2"})
    env = variables(KEY={"secretKeyRef": {"name": "keys", "key": "TOKEN"}})
    workload = read_one(deployment(envFrom=[FROM_SECRET], env=env), secret)
    assert env_of(workload) == {"TOKEN": "<$TOKEN>", "KEY": "<$KEY>"}
    assert workload.invocation.open_variables is None
    assert not any("hunter2" in each.text for each in workload.excerpts)


def test_vouched_names_close_a_secret():
    workload = read_one(deployment(envFrom=[FROM_SECRET]), secret_keys=lambda *_: ["TOKEN"])
    assert (env_of(workload), workload.invocation.open_variables) == ({"TOKEN": "<$TOKEN>"}, None)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ({"configMapKeyRef": {"name": "runtime", "key": "k"}}, "v"),
        ({"configMapKeyRef": {"name": "runtime", "key": "other"}}, "<$A>"),
        ({"configMapKeyRef": {"name": "runtime", "key": "other", "optional": True}}, None),
        ({"configMapKeyRef": {"name": "unseen", "key": "k", "optional": True}}, "<$A>"),
        ({"fieldRef": {"fieldPath": "metadata.namespace"}}, "llm"),
        ({"fieldRef": {"fieldPath": "metadata.labels['app']"}}, "chat"),
        ({"fieldRef": {"fieldPath": "metadata.labels['added-later']"}}, "<$A>"),
        ({"fieldRef": {"fieldPath": "status.podIP"}}, "<$A>"),
        ({"resourceFieldRef": {"resource": "limits.cpu"}}, "<$A>"),
        ("/models/${NAME}", "/models/<${NAME}>"),
    ],
)
def test_a_value_is_taken_from_its_source_or_left_unresolved(source, expected):
    app = deployment(env=variables(A=source), meta={"namespace": "llm"})
    assert env_of(read_one(app, config_map({"k": "v"}))).get("A") == expected


@pytest.mark.parametrize(
    ("maps", "expected"),
    [
        ({"b/map.yaml": "far"}, "far"),
        ({"b/map.yaml": "far", "a/map.yaml": "near"}, "near"),
        ({"b/map.yaml": "same", "c/map.yaml": "same"}, "same"),
        ({"b/map.yaml": "one", "c/map.yaml": "another"}, "<$(A)>"),
    ],
)
def test_a_reference_takes_the_nearest_object_unless_they_conflict(maps, expected):
    files = {name: [config_map({"A": value})] for name, value in maps.items()}
    found = read_files({"a/app.yaml": [deployment(args=["$(A)"], envFrom=[FROM_MAP])], **files})
    assert command_of(found.workloads[0]) == [expected]


def test_a_config_map_of_another_namespace_is_not_used():
    app = deployment(envFrom=[FROM_MAP], meta={"namespace": "llm"})
    assert env_of(read_one(app, config_map({"A": "1"}, meta={"namespace": "web"}))) == {}


def test_a_manifest_meant_for_envsubst_leaves_its_image_and_free_variables_unresolved():
    script = "PORT=1; vllm serve ${MODEL} --port $PORT $EXTRA"
    workload = read_one(deployment(image="${IMAGE}", command=["sh", "-c", script]))
    assert "$IMAGE" in workload.image.missing.what
    assert env_of(workload) == {"MODEL": "<$MODEL>", "EXTRA": "<$EXTRA>"}


def test_variables_that_double_each_other_are_cut_short():
    env = [*variables(A="xx"), *variables(A="$(A)$(A)") * 80]
    assert read_one(deployment(env=env)).invocation.env["A"].known is None


@pytest.mark.parametrize(
    ("fields", "entrypoint", "arguments"),
    [
        ({}, False, False),
        ({"command": [], "args": []}, False, False),
        ({"command": ["a"]}, True, False),
        ({"args": ["a"]}, False, True),
    ],
)
def test_an_absent_or_empty_list_keeps_the_images(fields, entrypoint, arguments):
    invocation = read_one(deployment(**fields)).invocation
    given = invocation.entrypoint is not None, invocation.arguments is not None
    assert given == (entrypoint, arguments)


@pytest.mark.parametrize("arguments", ["--a --b", {"a": "b"}, [{"--a": "b"}], [["--a"]]])
def test_arguments_of_the_wrong_shape_could_be_any_flags(arguments):
    [word] = read_one(deployment(args=arguments)).invocation.arguments
    assert word.word.splits


@pytest.mark.parametrize("fields", [{"env": {"A": "1"}}, {"env": ["A=1"]}, {"envFrom": "runtime"}])
def test_variables_of_the_wrong_shape_could_be_any(fields):
    found = read(deployment(**fields))
    assert found.workloads[0].invocation.open_variables
