"""Pasted commands, and scripts that run containers."""

from pathlib import Path

import pytest

from inferward.inventory.definitions import docker_run
from inferward.inventory.definitions.definition import Definition
from tests.support.command import scan_one, verdict
from tests.support.images import vllm_image
from tests.support.units import command_of, only_workload, variables_of, write_files

SHM = "GHSA-6757-hggm-hp2w"


def read(text, path=None):
    file = Definition(str(path or "<stdin>"), text, path)
    assert docker_run.recognises(file)
    return docker_run.read([file], None)


def launches(text):
    found = read(text)
    assert found.skipped == []
    return [(w.id.removeprefix("docker-run/"), " ".join(command_of(w))) for w in found.workloads]


@pytest.mark.parametrize(
    "text",
    [
        "docker run team/llm:1 --model 'a b'",
        "# It's ours\n$ sudo docker run \\ \n> --rm team/llm:1 \\\n> --model 'a b'\n4f2a9c\n",
        "ops@gpu1:~$ docker run team/llm:1 --model a\\ b > log 2>&1 &",
        "Here's how:\n\n```bash\ndocker run \\\n  team/llm:1 --model \"a b\"\n```\nThat's (all.",
        'PS C:\\x> docker run -v C:\\m:/m `\n  team/llm:1 `\n  --model "a b"',
        'docker run -v %cd%:/m ^\n  team/llm:1 --model "a b"',
        "docker run -e HF_TOKEN=<your token> \\\n team/llm:1 `# why` --model 'a b' \\",
        'I=team/llm; A=(--model "a b"); docker pull $I:1 && docker run "$I:1" "${A[@]}"',
        "up() { docker run team/llm:1 \"$@\"; }\nID=$(up --model 'a b')",
        "never_called() {\n docker run team/llm:1 --model 'a b'\n}",
        "It isn't shell (\ndocker run team/llm:1 \\\n --model 'a b'",
        "timeout 60 docker run team/llm:1 --model 'a b' | tee log",
        "ssh gpu1 \"docker run team/llm:1 --model 'a b'\"",
        'CMD="docker run team/llm:1"; eval "$CMD --model \'a b\'"',
        "${DOCKER:-docker} run team/llm:1 --model 'a b'",
    ],
)
def test_command_reads_the_same_however_it_is_pasted(text):
    workload = only_workload(read(text))
    assert (workload.id, workload.image.reference) == ("docker-run/team/llm", "team/llm:1")
    assert command_of(workload) == ["--model", "a b"]
    assert workload.invocation.open_flags is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("docker run a 1\ndocker run a 2", [("a", "1"), ("a-2", "2")]),
        ("docker run a 1\ndocker run --name b a 2", [("a", "1"), ("b", "2")]),
        ('F=; if [ -n "$X" ]; then F=--on; fi\ndocker run a $F', [("a", "--on"), ("a", "")]),
        ('if [ -n "$X" ]; then Y=1; fi\ndocker run a 1', [("a", "1")]),
        ("for n in 1 2; do docker run --name s$n a $n; done", [("s1", "1"), ("s2", "2")]),
        ('docker run a $MORE "$@"', [("a", "$MORE* $@*")]),
        ('M=2; two() { docker run b $M; }\ndocker run a 1; "$@"', [("a", "1"), ("b", "2")]),
        (
            '(\necho "docker run b"\nif docker run a 1; then X=$(docker run c 2)',
            [("a", "1"), ("c", "2")],
        ),
        ("M=1; . ./vars.sh; docker run a $M", [("a", "1*")]),
        (
            "docker run -d --name c a sleep 9\ndocker exec c ls\ndocker exec -d c vllm serve m",
            [("c", "sleep 9"), ("c/exec", "vllm serve m")],
        ),
    ],
)
def test_each_distinct_container_is_listed(text, expected):
    assert launches(text) == expected


def test_what_the_script_does_not_set_is_unresolved_by_name(monkeypatch):
    monkeypatch.setenv("OUTER", "process")
    text = "export A=1; B=2; C=3 docker run -e A -e B -e C -e D=$OUTER ${IMAGE:-team/llm:1}"
    workload = only_workload(read(text))
    assert variables_of(workload) == {"A": "1", "B": "$B?", "C": "3", "D": "$OUTER?"}
    assert workload.invocation.env["D"].word.missing.what == "the value of $OUTER"
    assert workload.image.reference == "team/llm:1"
    assert "$IMAGE" in workload.image.missing.what


def test_line_that_a_command_does_not_reach_leaves_flags_open():
    assert only_workload(read("docker run a --model m\n  --more")).invocation.open_flags


@pytest.mark.parametrize(
    ("later", "replaced"),
    [
        ("exec c pip install vllm==0.9.0", {"", "vllm"}),
        ("cp -a fix.py c:/usr/lib/python3/dist-packages/vllm/", {"*"}),
        ("cp c:/usr/lib/a.py .", set()),
        ("exec other pip install vllm==0.9.0", set()),
    ],
)
def test_later_command_may_replace_the_containers_code(later, replaced):
    workload = only_workload(read(f"docker create --name c a\ndocker {later}"))
    assert set(workload.invocation.replaced) == replaced


@pytest.mark.parametrize(
    ("before", "is_read"),
    [("", True), ("echo A=2 > cfg/f", False), ("sed -i s/1/2/ cfg/f", False), ("cd /srv", False)],
)
def test_files_beside_the_script_are_read_unless_it_writes_them(tmp_path, before, is_read):
    write_files(tmp_path, {"cfg/f": "A=1"})
    text = f'{before}\ndocker run -v "$(pwd)/cfg":/c -v ~/x:/x --env-file cfg/f a'
    invocation = only_workload(read(text, tmp_path / "up.sh")).invocation
    assert [bool(each.files) for each in invocation.volumes] == [is_read, False]
    assert (bool(invocation.env), bool(invocation.open_variables)) == (is_read, not is_read)


@pytest.mark.parametrize(
    ("text", "count", "reason"),
    [
        ("docker run a\ndocker run --rm", 1, "names no image"),
        ("docker run a\ndocker run b 'open", 1, "quotes"),
        ("docker run a\ndocker exec other vllm serve m", 1, "made elsewhere"),
        ("".join(f"docker run a {n}\n" for n in range(300)), 256, "more than 256"),
    ],
    ids=range(4),
)
def test_unreadable_command_is_skipped_and_the_rest_is_read(text, count, reason):
    found = read(text)
    [skipped] = found.skipped
    assert (len(found.workloads), reason in skipped.reason) == (count, True)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("up.sh", "docker run a", True),
        ("up", "#!/usr/bin/env bash\npodman --remote run a", True),
        ("build.sh", "# docker run a\ndocker build .\ndocker compose run a", False),
        ("README", "docker run a", False),
        ("Makefile", "up:\n\tdocker run a", False),
    ],
)
def test_only_a_folders_scripts_that_run_containers_count(name, text, expected):
    assert docker_run.recognises(Definition(name, text, Path(name), named=False)) == expected


@pytest.mark.parametrize(
    ("options", "flags", "expected"),
    [
        ("", "", "not_exposed"),
        ("", "--mm-processor-cache-type shm --enable-scale-out", "exposed"),
        ("", "$EXTRA_ARGS", "unknown"),
        ("$DOCKER_ARGS", "", "unknown"),
    ],
)
def test_pasted_target_gets_its_verdict(tmp_path, options, flags, expected):
    target = f"docker run --gpus all {options} team/llm:1 /model {flags}"
    assert verdict(scan_one(target, "--image", vllm_image(tmp_path)), SHM) == expected


def test_settings_are_placed_on_their_own_lines(tmp_path):
    text = (
        "MORE=--enable-scale-out\ndocker run \\\n --privileged \\\n -e VLLM_X=1 \\\n"
        " vllm/vllm-openai:v0.31.0 \\\n /model $MORE \\\n --trust-remote-code\n"
    )
    write_files(tmp_path, {"up.sh": text})
    lines = {name: place["line"] for name, place in scan_one(tmp_path)["places"].items()}
    assert lines.items() >= {
        ("flags.enable-scale-out", 1),
        ("privileged", 3),
        ("env.VLLM_X", 4),
        ("image", 5),
        ("flags.trust-remote-code", 7),
    }
