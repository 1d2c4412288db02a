import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inferward.domain.launch import Program
from inferward.domain.missing import Missing
from inferward.inventory.launch.vllm_flags import parse_vllm
from tests.support.flag_words import UNSET, words

ABSENT = Missing("the file", "mount it")
RECORDED = Path(__file__).parents[4] / "shared" / "launch-cases.json"
LIMITS = "limit-mm-per-prompt"


def parse(line, version="0.31.0", config=None, program=Program.VLLM_SERVE):
    content = ABSENT if config is None else config.encode()
    return parse_vllm(words(line), version, lambda path: content, program)


def settled(parsed):
    assert (parsed.flags.doubted, parsed.flags.rest) == ({}, None)
    values = dict(parsed.flags.values)
    assert values.pop("model") == "m"
    values.pop("config", None)
    return values


@pytest.mark.skipif(not RECORDED.exists(), reason="the real parser's recorded results are absent")
def test_launches_read_as_the_real_parser_read_them():
    recorded = json.loads(RECORDED.read_text())
    defaults = {"mm-processor-cache-type": "lru", "tensor-parallel-size": 1}
    files = {f"/{path}": text.encode() for path, text in recorded["files"].items()}
    for case in recorded["cases"]:
        parsed = parse_vllm(words(case["args"]), recorded["vllm"], files.__getitem__)
        if "error" in case["parsed"]:
            assert parsed.flags.doubted, case["args"]
            assert "would refuse to start" in parsed.notes[0], case["args"]
        else:
            values = defaults | settled(parsed)
            found = {name: values.get(name, False) for name in case["parsed"]}
            assert found == case["parsed"], case["args"]


@pytest.mark.parametrize(
    ("version", "line", "values"),
    [
        ("0.31.0", "m --trust_remote", {"trust-remote-code": True}),
        ("0.31.0", "--enforce-eager m --port=80", {"enforce-eager": True, "port": 80}),
        ("0.31.0", "--port 80 --model m", {"port": 80}),
        ("0.31.0", "m --no-enable-lora --enable-lora", {"enable-lora": True}),
        ("0.33.0", "m --enable-scale-out --disable-scale-out", {"enable-scale-out": False}),
        ("0.31.0", "m -tp=2 -qawq", {"tensor-parallel-size": 2, "quantization": "awq"}),
        ("0.31.0", "m --revision a_b --seed -1", {"revision": "a_b", "seed": -1}),
        ("0.31.0", "m --max-model-len 8K", {"max-model-len": 8192}),
        ("0.31.0", "m --max-model-len auto", {"max-model-len": -1}),
        ("0.31.0", "m --api-key a b --hf-token", {"api-key": ["a", "b"], "hf-token": True}),
        ("0.8.5", "--api-key a m", {"api-key": "a"}),
        ("0.31.0", "m --middleware a --middleware b", {"middleware": ["a", "b"]}),
        ("0.31.0", "m --revision None", {"revision": None}),
        ("0.31.0", "m -O3", {"optimization-level": "3"}),
        ("0.10.0", "m -O3", {"compilation-config": {"level": 3}}),
        ("0.11.2", "m -O 3", {"compilation-config": {"mode": 3}}),
        ("0.8.5", "m -O3", {"compilation-config": 3}),
        ("0.6.3", "m --enable-chunked-prefill False", {"enable-chunked-prefill": False}),
        (None, "m --enable-chunked-prefill=False", {"enable-chunked-prefill": False}),
        ("0.6.3", f"m --{LIMITS} image=2,video=1", {LIMITS: {"image": 2, "video": 1}}),
        (None, f"m --{LIMITS} image=2", {LIMITS: {"image": 2}}),
        ("0.31.0", f"m --{LIMITS} '{{\"image\": 1k}}'", {LIMITS: {"image": 1000}}),
        ("0.31.0", f"m --{LIMITS}.image 0 --{LIMITS}.video=1", {LIMITS: {"image": 0, "video": 1}}),
        ("0.31.0", f"m --{LIMITS}.image 0 --{LIMITS} '{{\"video\": 0}}'", {LIMITS: {"image": 0}}),
        ("0.9.1", f"m --{LIMITS}.image 0", {LIMITS: {"image": "0"}}),
        (
            "0.31.0",
            "m --hf_overrides.a_b.c+ x,y --hf-overrides.a_b.c+=z",
            {"hf-overrides": {"a_b": {"c": ["x", "y", "z"]}}},
        ),
        ("0.31.0", "m -cc.mode 0", {"compilation-config": {"mode": 0}}),
        ("0.31.0", "m --chat-template '- a b'", {"chat-template": "- a b"}),
        ("99.0.0", "m --mm-processor-cache-type new", {"mm-processor-cache-type": "new"}),
    ],
)
def test_arguments_are_read_as_that_release_reads_them(version, line, values):
    parsed = parse(line, version)
    assert (settled(parsed), parsed.notes) == (values, ())


def test_an_abbreviation_is_resolved_against_the_flags_of_that_release():
    assert settled(parse("m --enable-pre", "0.6.3")) == {"enable-prefix-caching": True}
    assert settled(parse("m --trust", "0.6.3")) == {"trust-remote-code": True}
    assert "trust-remote-code" in parse("m --trust", "0.31.0").flags.doubted
    assert "trust-remote-code" in parse("m --trust", None).flags.doubted


@pytest.mark.parametrize(
    ("version", "line", "doubted"),
    [
        ("0.31.0", "m --enable-s --no-enable-scale-out", "enable-scale-out"),
        ("0.31.0", "m --no-trust-remote-code=SECRET", "trust-remote-code"),
        ("0.31.0", "m --trust-remote-code false", "trust-remote-code"),
        ("0.31.0", "--trust-remote-code false --model m", "trust-remote-code"),
        ("0.31.0", "m --mm-processor-cache-type SECRET", "mm-processor-cache-type"),
        ("0.31.0", "m --port SECRET", "port"),
        ("0.31.0", "m --port", "port"),
        ("0.31.0", "m --api-key -SECRET.x", "api-key"),
        ("0.31.0", "m '--api-key SECRET'", "api-key"),
        ("0.31.0", "'--trust_remote_code --api-key SECRET' m", "trust-remote-code"),
        ("0.31.0", f"m --{LIMITS} image=0", LIMITS),
        ("0.31.0", f"m --{LIMITS} {'[' * 100}{']' * 100}", LIMITS),
        ("0.31.0", f"m --{LIMITS}.image", LIMITS),
        ("0.8.5", f"m --{LIMITS}.image 0", LIMITS),
        ("0.6.3", f"m --{LIMITS} '{{\"image\": 0}}'", LIMITS),
        ("0.6.3", "m --no-trust-remote-code", "trust-remote-code"),
    ],
)
def test_what_the_server_refuses_is_doubted_and_noted_without_values(version, line, doubted):
    parsed = parse(line, version)
    assert doubted in parsed.flags.doubted
    assert parsed.flags.values["model"] == "m"
    assert "would refuse to start" in parsed.notes[0]
    assert "SECRET" not in repr((parsed.notes, parsed.flags.doubted, list(parsed.flags.values)))


@pytest.mark.parametrize(
    ("version", "line", "values"),
    [
        ("0.31.0", "m --brand_new 2 --port 1", {"brand-new": 2, "port": 1}),
        ("0.31.0", "m --brand-new a b", {"brand-new": ["a", "b"]}),
        ("0.31.0", "m --brand-new.a 1", {"brand-new": {"a": 1}}),
        ("0.31.0", "--brand-new m", {"brand-new": True}),
        ("0.31.0", "--brand-new 2 m", {"brand-new": 2}),
        ("0.31.0", "--brand-new a/b --model m", {"brand-new": "a/b"}),
        ("0.29.0", "--enable-scale-out m", {"enable-scale-out": True}),
    ],
)
def test_an_unknown_flag_is_kept_with_a_note(version, line, values):
    parsed = parse(line, version)
    assert settled(parsed) == values
    assert "it is kept" in parsed.notes[0]


@pytest.mark.parametrize(
    ("line", "doubted", "rest"),
    [
        ("m --enforce-eager --port $PORT", {"port"}, None),
        ("m --enforce-eager --port=$PORT", {"port"}, None),
        ("m --enforce-eager --dtype ~$EXTRA_ARGS", {"dtype"}, None),
        ("m --api-key $KEY --hf-token $HF_TOKEN", {"api-key", "hf-token"}, None),
        ("m --lora-modules a=1 b=~$B", {"lora-modules"}, None),
        (f"m --{LIMITS}.image $N", {LIMITS}, None),
        ("$MODEL --enforce-eager", {"model"}, None),
        ("$ROOT/opt/m --enforce-eager", {"model"}, None),
        ("--enforce-eager $MODEL", {"model"}, None),
        ("m --enforce-eager $MORE --port 1", {"enforce-eager"}, UNSET),
        ("m --enforce-eager ~$MORE --port 1", {"enforce-eager"}, UNSET),
        ("m --enforce-eager --enable-$WHAT", {"enforce-eager"}, UNSET),
        ("m --port 1 $MORE --port 2", set(), UNSET),
        ("m --served-model-name a $MORE", {"served-model-name"}, UNSET),
        ("m --port $PORT_ARGS", {"port"}, UNSET),
        ("$@ --port 1", set(), UNSET),
        ("$VLLM_ARGS", set(), UNSET),
        ("$FIRST --model m", set(), UNSET),
        ("$FIRST m", set(), UNSET),
        (f"m $MORE --{LIMITS} '{{}}' --middleware a", {LIMITS, "middleware"}, UNSET),
        (f"m $MORE --{LIMITS}.image 0", {LIMITS}, UNSET),
    ],
)
def test_an_unresolved_word_doubts_what_it_could_change(line, doubted, rest):
    flags = parse(line).flags
    assert (set(flags.doubted), flags.rest) == (doubted, rest)


def test_an_unresolved_value_keeps_its_text():
    assert parse("$MODEL --port=$PORT").flags.values == {"model": "$MODEL", "port": "$PORT"}


@pytest.mark.parametrize(
    ("version", "line", "config", "values"),
    [
        ("0.31.0", "m --port 1 --config c.yaml", "port: 2\nhost: h", {"port": 1, "host": "h"}),
        ("0.31.0", "m --config c.yml", "model: other\ntokens_only: yes", {"tokens-only": True}),
        (
            "0.31.0",
            "--config c.yaml",
            "model: m\nserved-model-name: [a, 1]",
            {"served-model-name": ["a", "1"]},
        ),
        ("0.31.0", "m --config c.yaml", f"{LIMITS}: {{image: 0}}", {LIMITS: {"image": 0}}),
        (
            "0.31.0",
            f"m --config c.yaml --{LIMITS}.video 0",
            f"{LIMITS}: {{image: 0}}",
            {LIMITS: {"video": 0}},
        ),
        (
            "0.31.0",
            f"m --config c.yaml --{LIMITS} '{{\"image\": 0}}'",
            f"{LIMITS}.video: 1",
            {LIMITS: {"video": 1}},
        ),
        ("0.31.0", "m --config=c.yaml", "tokens-only: true", {}),
        ("0.31.0", "m --config c.yaml", "enable-prefix-caching: false", {}),
        ("0.20.0", "--model m --config c.yaml", "enable-prefix-caching: false", {}),
        (None, "--model m --config c.yaml", "trust-remote-code: false", {}),
    ],
)
def test_a_config_file_is_read_as_that_release_reads_it(version, line, config, values):
    assert settled(parse(line, version, config)) == values


@pytest.mark.parametrize(
    ("version", "line", "config", "doubted"),
    [
        (None, "m --config=c.yaml --port 1", "port: 2\ntokens-only: true", "tokens-only"),
        ("99.0.0", "m --config=c.yaml", f"{LIMITS}.image: 0", LIMITS),
        (None, "m --config c.yaml", "enable-prefix-caching: false", "enable-prefix-caching"),
        # The server's module takes the false in, and `vllm serve` does not.
        ("0.31.0", "--config c.yaml", "enable-prefix-caching: false", "enable-prefix-caching"),
        ("0.11.0", "m --config c.yaml", f"{LIMITS}: {{image: 0}}", LIMITS),
        ("0.6.3", "m --config c.yaml", "trust-remote-code: false", "trust-remote-code"),
    ],
)
def test_what_a_config_file_may_or_may_not_set_is_doubted(version, line, config, doubted):
    flags = parse(line, version, config).flags
    assert (set(flags.doubted), flags.rest) == ({doubted}, None)


@pytest.mark.parametrize(
    ("option", "config"),
    [
        ("--config c.yaml", None),
        ("--config $FILE", "port: 2"),
        ("--config c.json", "port: 2"),
        ("--config c.yaml --config d.yaml", "port: 2"),
        ("--config c.yaml", ""),
        ("--config c.yaml", "[port]"),
        ("--config c.yaml", "1: 2"),
        ("--config c.yaml", "api-key: *SECRET"),
        ("--config c.yaml", "hf-overrides: {day: 2026-01-01}"),
    ],
)
def test_an_unusable_config_file_leaves_only_the_command_line_known(option, config):
    flags = parse(f"m --port 1 {option} --{LIMITS} '{{}}'", config=config).flags
    assert (flags.get("model"), flags.get("port")) == ("m", 1)
    assert isinstance(flags.rest, Missing)
    assert flags.get("enable-scale-out") == flags.get(LIMITS) == flags.rest
    assert "SECRET" not in repr(flags.rest)


def test_the_rust_front_end_may_not_see_what_only_python_reads():
    line = "m --config c.yaml --trust-remote -- --enforce-eager"
    flags = parse(line, config="port: 1", program=Program.VLLM_RUST).flags
    assert set(flags.doubted) == {"port", "trust-remote-code"}
    assert flags.get("enforce-eager") is True


def test_a_batch_run_has_flags_of_its_own():
    parsed = parse("-i in -o out --model m", program=Program.VLLM_BATCH)
    assert (settled(parsed), parsed.notes) == ({"input-file": "in", "output-file": "out"}, ())


PIECES = ["-", "--", "-O", "=", ".", "+", " ", "{", "$X", "1", "m", "-tp", "--config", "c.yaml"]
PIECES += [f"--{LIMITS}", "--api-key", "--no-", "--enable-lora", "--model", "-cc", "_"]


@settings(max_examples=200, deadline=None)
@given(
    st.lists(st.lists(st.sampled_from(PIECES), max_size=3).map("".join), max_size=6),
    st.sampled_from([None, "0.6.3", "0.10.0", "0.31.0"]),
)
def test_any_arguments_give_flags_that_a_report_can_hold(texts, version):
    values = parse(" ".join(f"'{text}'" for text in texts), version, "port: 1").flags.values
    assert json.loads(json.dumps(values, allow_nan=False)) == values
