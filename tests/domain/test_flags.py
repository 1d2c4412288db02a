import pytest

from inferward.advisories.rules import load_catalogue
from inferward.domain.condition import Feature, Setting, Source, walk
from inferward.domain.flags import FlagSet, has_flag, known_flags

#: Flags of llama-cpp-python's own server, which shares llama.cpp's features and has no table.
UNTABLED = {"vllm": set(), "llama.cpp": {"clip-model-path", "config-file", "lora-path"}}


@pytest.mark.parametrize(
    ("engine", "name", "version", "expected"),
    [
        ("vllm", "enable-scale-out", "0.30.0", True),
        ("vllm", "enable-scale-out", "0.29.0", False),
        ("vllm", "enable-scale-out", "0.31.0+rhai5", True),
        ("vllm", "enable-scale-out", "0.32.0rc2.dev45+g1234567", True),
        ("vllm", "enable-scale-out", "0.30.0rc1", None),
        ("vllm", "enable-scale-out", "0.29.1.dev50", None),
        ("vllm", "enable-scale-out", "99.0.0", None),
        ("vllm", "enable-scale-out", None, None),
        ("vllm", "enable-scale-out", "nightly", None),
        ("vllm", "trust-remote-code", "0.1.0", None),
        ("vllm", "limit-mm-per-prompt.image", "0.31.0", True),
        ("vllm", "no-such-flag", "0.31.0", False),
        ("llama.cpp", "sleep-idle-seconds", "b7880", True),
        ("llama.cpp", "sleep-idle-seconds", "b8000", True),
        ("llama.cpp", "sleep-idle-seconds", "b6000", False),
        ("llama.cpp", "sleep-idle-seconds", "b7500", None),
        ("sglang", "port", "0.5.0", None),
    ],
)
def test_a_flag_is_established_only_where_the_releases_around_a_version_agree(
    engine, name, version, expected
):
    assert has_flag(engine, name, version) is expected


def test_known_flags_are_canonical_names_from_any_release():
    assert {"tensor-parallel-size", "worker-use-ray", "enable-scale-out"} <= known_flags("vllm")
    assert {"reranking", "jinja", "rpc", "ctx-size", "webui"} <= known_flags("llama.cpp")
    assert known_flags("llama.cpp").isdisjoint({"rerank", "no-jinja", "c"})
    assert known_flags("../other") == frozenset()


@pytest.mark.parametrize(
    ("version", "takes"),
    [("b6191", ["0"]), ("b6300", ["1", "0"]), ("b9222", ["1"]), (None, ["1", "0"])],
)
def test_a_version_has_the_definitions_of_its_nearest_releases(version, takes):
    assert [flag.takes for flag in FlagSet("llama.cpp", version).variants("flash-attn")] == takes


@pytest.mark.parametrize("engine", ["vllm", "llama.cpp"])
def test_every_flag_in_the_catalogue_is_one_that_the_engine_has(engine):
    catalogue = load_catalogue()
    roots = list(catalogue.features.get(engine, {}).values())
    for advisory in catalogue.advisories:
        if advisory.product == engine:
            roots += filter(None, (advisory.active, advisory.reachable))
    named = set()
    for condition in (inner for root in roots for inner in walk(root)):
        if isinstance(condition, Setting) and condition.source is Source.FLAG:
            named.add(condition.name)
        for remedy in condition.remedies if isinstance(condition, Feature) else ():
            named.update(remedy.drop_flags, remedy.set_flags)
    assert named
    assert {name.partition(".")[0] for name in named} - known_flags(engine) <= UNTABLED[engine]
