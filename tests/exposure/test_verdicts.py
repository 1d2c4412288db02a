"""The verdict table, and that knowing less never gives a safer answer."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inferward.advisories.rules import load_catalogue
from inferward.domain.advisory import Advisory
from inferward.domain.component import Component
from inferward.domain.condition import AllOf, AnyOf, Not, Setting, Source
from inferward.domain.deployment import Deployment, ImageIdentity
from inferward.domain.launch import Launch, Options, Program
from inferward.domain.missing import Missing
from inferward.domain.versions import Range
from inferward.exposure.verdicts import find

YES, NO = Setting(Source.FLAG, "on"), Setting(Source.FLAG, "off")
MAYBE = Missing("something", "look")


def deployment(version, flags):
    launch = Launch(Program.VLLM_SERVE, flags)
    return Deployment("d", "d", "vllm", ImageIdentity("i"), (Component("vllm", version),), launch)


@pytest.mark.parametrize(
    ("version", "active", "reachable", "expected"),
    [
        ("2", YES, YES, None),
        ("1", NO, NO, "not_exposed"),
        (None, NO, MAYBE, "not_exposed"),
        ("1", MAYBE, NO, "mitigated"),
        ("1", None, None, "exposed"),
        (None, YES, YES, "unknown"),
        ("1", YES, MAYBE, "unknown"),
        ("1", Not(MAYBE), None, "unknown"),
        ("1", AllOf((MAYBE, NO)), None, "not_exposed"),
        ("1", AnyOf((MAYBE, YES)), None, "exposed"),
        ("1", Not(AllOf((MAYBE, NO))), None, "exposed"),
        ("1", Not(AnyOf((MAYBE, NO))), None, "unknown"),
    ],
)
def test_first_row_that_fits_wins(version, active, reachable, expected):
    advisory = Advisory(
        "A", "vllm", "T", affected=(Range(fixed="2"),), active=active, reachable=reachable
    )
    findings = find(deployment(version, Options({"on": True})), [advisory])
    assert [f.verdict for f in findings] == ([expected] if expected else [])


FLAGS = {
    "mm-processor-cache-type": "shm",
    "enable-scale-out": True,
    "tokens-only": True,
    "trust-remote-code": True,
    "language-model-only": True,
    "limit-mm-per-prompt": {"image": 0, "video": 2},
    "enable-prefix-caching": False,
    "kv-transfer-config": {"kv_connector": "NixlConnector"},
    "api-key": "<redacted>",
    "tensor-parallel-size": 2,
    "chat-template": "t",
    "headless": True,
}
NAMES = st.sets(st.sampled_from(sorted(FLAGS)))
CATALOGUE = load_catalogue()


@given(st.sampled_from(CATALOGUE.releases["vllm"]), NAMES, NAMES, st.booleans(), st.booleans())
def test_doubt_never_closes_an_open_finding(version, present, doubted, rest, no_version):
    flags = Options({name: FLAGS[name] for name in present})
    vague = replace(flags, doubted=dict.fromkeys(doubted, MAYBE), rest=MAYBE if rest else None)

    def open_findings(known):
        return {f.advisory.id for f in find(known, CATALOGUE.advisories) if f.verdict.is_open}

    less = deployment(None if no_version else version, vague)
    assert open_findings(deployment(version, flags)) <= open_findings(less)
