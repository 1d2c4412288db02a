import pytest

from inferward.domain.launch import Options, Program
from inferward.domain.missing import Missing
from inferward.inventory.launch.llama_flags import parse_llama
from tests.support.flag_words import UNSET, words


def parse(line, version="b9222", **env):
    return parse_llama(words(f"-m m {line}"), Options(env), version)


def settled(parsed):
    assert (parsed.flags.doubted, parsed.flags.rest) == ({}, None)
    return {name: value for name, value in parsed.flags.values.items() if name != "model"}


@pytest.mark.parametrize(
    ("version", "line", "values"),
    [
        ("b9222", "-c 4096 --temp 0.5", {"ctx-size": 4096, "temp": 0.5}),
        ("b9222", "--ctx_size 8k -ngl all", {"ctx-size": 8, "n-gpu-layers": "all"}),
        ("b9222", "--sleep-idle-seconds -1", {"sleep-idle-seconds": -1}),
        ("b9222", "--rerank --embedding", {"reranking": True, "embeddings": True}),
        ("b5649", "--rerank --embedding", {"reranking": True, "embeddings": True}),
        ("b9222", "--jinja --no-jinja", {"jinja": False}),
        ("b5649", "--no-slots --slots -nocb", {"slots": True, "cont-batching": False}),
        ("b9222", "--no-ui", {"webui": False}),
        ("b9222", "--host h --no-host", {"host": "h", "no-host": True}),
        ("b9222", "--mmproj p --no-mmproj", {"mmproj": "p", "mmproj-auto": False}),
        ("b9222", "--api-key -k1 --api-key k2", {"api-key": ["-k1", "k2"]}),
        ("b9222", "--rpc a:1,b:2", {"rpc": "a:1,b:2"}),
        ("b5649", "--lora-scaled a 0.5", {"lora-scaled": ["a", "0.5"]}),
        ("b6191", "-fa --props", {"flash-attn": True, "props": True}),
        ("b6402", "-fa on --props", {"flash-attn": "on", "props": True}),
        (None, "-fa --props", {"flash-attn": True, "props": True}),
        (None, "-fa on --props", {"flash-attn": "on", "props": True}),
    ],
)
def test_arguments_are_read_as_that_build_reads_them(version, line, values):
    parsed = parse(line, version)
    assert (settled(parsed), parsed.notes) == (values, ())


@pytest.mark.parametrize(
    ("version", "line", "env", "values"),
    [
        ("b9222", "", {"LLAMA_ARG_HOST": "0.0.0.0"}, {"host": "0.0.0.0"}),
        (None, "", {"LLAMA_ARG_PORT": "80"}, {"port": 80}),
        ("b9222", "--port 1", {"LLAMA_ARG_PORT": "80"}, {"port": 1}),
        ("b9222", "", {"LLAMA_API_KEY": "k"}, {"api-key": "k"}),
        ("b9222", "--api-key b", {"LLAMA_API_KEY": "a"}, {"api-key": ["a", "b"]}),
        ("b9222", "", {"LLAMA_ARG_RERANKING": "1"}, {"reranking": True}),
        ("b9222", "", {"LLAMA_ARG_RERANKING": "yes"}, {}),
        ("b9222", "", {"LLAMA_ARG_ENDPOINT_SLOTS": "0"}, {"slots": False}),
        ("b6999", "", {"LLAMA_ARG_ENDPOINT_SLOTS": "0"}, {}),
        ("b9222", "", {"LLAMA_ARG_JINJA": "1", "LLAMA_ARG_NO_JINJA": "0"}, {"jinja": False}),
        ("b7327", "", {"LLAMA_ARG_NO_JINJA": "0"}, {}),
        (None, "", {"LLAMA_ARG_NO_WEBUI": "1"}, {"webui": False}),
        ("b9222", "", {"LLAMA_ARG_API_KEY": "k"}, {}),
        ("b11000", "", {"LLAMA_ARG_BRAND_NEW": "2"}, {"brand-new": 2}),
    ],
)
def test_variables_become_flags_and_the_command_line_wins(version, line, env, values):
    assert settled(parse(line, version, **env)) == values


@pytest.mark.parametrize(
    ("version", "env", "name"),
    [
        (None, {"LLAMA_ARG_ENDPOINT_SLOTS": "0"}, "slots"),
        ("b7200", {"LLAMA_ARG_NO_JINJA": "1"}, "jinja"),
        ("b11000", {"LLAMA_ARG_SLEEP_IDLE_SECONDS": "5"}, "sleep-idle-seconds"),
        ("b6999", {"LLAMA_ARG_RERANKING": "on"}, "reranking"),
        ("b9222", {"LLAMA_ARG_JINJA": "yes"}, "jinja"),
        ("b9222", {"LLAMA_ARG_PORT": "tcp://10.0.0.1:80"}, "port"),
    ],
)
def test_a_variable_that_builds_read_differently_or_refuse_is_doubted(version, env, name):
    assert set(parse("", version, **env).flags.doubted) == {name}


def test_doubt_in_the_environment_reaches_only_flags_that_the_command_line_leaves():
    env = Options(doubted={"LLAMA_ARG_RERANKING": UNSET, "LLAMA_ARG_PORT": UNSET})
    flags = parse_llama(words("-m m --port 1"), env, "b9222").flags
    assert (flags.get("reranking"), flags.get("port"), flags.get("jinja")) == (UNSET, 1, None)


def test_unread_variables_could_set_other_flags_and_negate_a_switch():
    env = Options({"LLAMA_ARG_HOST": "h", "LLAMA_ARG_JINJA": "1"}, rest=UNSET)
    flags = parse_llama(words("-m m --port 1"), env, "b9222").flags
    assert [flags.get(name) for name in ("port", "host", "jinja", "rpc")] == [1, "h", UNSET, UNSET]


@pytest.mark.parametrize(
    ("version", "line", "doubted"),
    [
        ("b9222", "--api-key=SECRET", {"api-key"}),
        ("b9222", "'--api-key SECRET'", {"api-key"}),
        ("b9222", "--no-jinja SECRET", {"jinja"}),
        ("b9222", "--sleep-idle-seconds SECRET", {"sleep-idle-seconds"}),
        ("b9222", "--slot-save-path", {"slot-save-path"}),
        ("b9222", "-fa --rerank", {"flash-attn", "reranking"}),
        ("b6191", "-fa on", {"flash-attn"}),
        ("b6191", "--no-jinja", {"jinja"}),
    ],
)
def test_what_the_server_refuses_is_doubted_and_noted_without_values(version, line, doubted):
    parsed = parse(line, version)
    assert set(parsed.flags.doubted) == doubted
    assert "refuse to start" in parsed.notes[0]
    assert "SECRET" not in repr((parsed.notes, parsed.flags.doubted))


@pytest.mark.parametrize(
    ("version", "line", "values"),
    [
        ("b9222", "--brand-new 2 --props", {"brand-new": 2, "props": True}),
        ("b9222", "--rerankin", {"rerankin": True}),
        ("b5649", "--sleep-idle-seconds 5", {"sleep-idle-seconds": 5}),
    ],
)
def test_an_unknown_flag_is_kept_with_a_note(version, line, values):
    parsed = parse(line, version)
    assert settled(parsed) == values
    assert "it is kept" in parsed.notes[0]


@pytest.mark.parametrize(
    ("line", "doubted", "rest"),
    [
        ("--props --port $PORT", {"port"}, None),
        ("--props $MORE --port 1", {"model", "props", "host"}, UNSET),
        ("--port $PORT_ARGS --props", {"model", "port", "host"}, UNSET),
    ],
)
def test_an_unresolved_word_doubts_what_it_could_change(line, doubted, rest):
    flags = parse(line, LLAMA_ARG_HOST="h").flags
    assert (set(flags.doubted), flags.rest) == (doubted, rest)


def test_a_preset_file_could_set_whatever_the_command_line_does_not():
    flags = parse("--models-preset p.ini --port 1", LLAMA_ARG_JINJA="0").flags
    assert flags.get("port") == 1
    assert flags.get("jinja") == flags.get("reranking") == flags.rest
    assert "--models-preset" in flags.rest.what


def test_a_router_may_give_its_models_a_projector():
    flags = parse_llama(words("--models-dir /models"), Options(), "b9222").flags
    assert (set(flags.doubted), flags.rest) == ({"mmproj"}, None)


def test_a_built_in_bundle_may_override_the_flags_before_it():
    flags = parse("--no-jinja --gpt-oss-20b-default --port 1").flags
    assert isinstance(flags.get("jinja"), Missing)
    assert flags.get("port") == 1


def test_the_rpc_server_has_its_own_flags_and_no_variables():
    env = Options({"LLAMA_ARG_HOST": "h"}, rest=UNSET)
    parsed = parse_llama(words("-H 0.0.0.0 -p 50052 -c -m 64"), env, None, Program.LLAMA_RPC)
    assert settled(parsed) == {"host": "0.0.0.0", "port": 50052, "cache": True, "mem": 64}
