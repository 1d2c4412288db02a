"""Sharing an evaluation changes no result."""

import random
from dataclasses import replace

from inferward.advisories.rules import load_catalogue
from inferward.domain.component import Component
from inferward.domain.deployment import Deployment, ImageIdentity
from inferward.domain.launch import Launch, Options, Program
from inferward.domain.missing import Missing
from inferward.exposure.assessment import assess
from inferward.exposure.sharing import assess_all

UNSEEN = Missing("something", "look")
BASE = Deployment(
    "a",
    "a",
    "vllm",
    ImageIdentity("a"),
    (Component("vllm", "0.31.0", python_package=True),),
    Launch(Program.VLLM_SERVE, Options({"model": "/m", "mm-processor-cache-type": "shm"})),
)
FLAGS = [
    {"port": 1},
    {"model": "/another"},
    {"model": "/qwen3-embedding"},
    {"enable-scale-out": True},
    {"enable-scale-out": False},
    {"mm-processor-cache-type": "lru"},
    {"mm-processor-cache-gb": 0},
    {"limit-mm-per-prompt": {"image": 1}},
    {"limit-mm-per-prompt": {"image": 2}},
]


def varied(chance):
    flags, env = BASE.launch.flags, BASE.launch.env
    changed = chance.choice(FLAGS)
    flags = replace(flags, values={**flags.values, **changed})
    match chance.randrange(7):
        case 0:
            flags = replace(flags, doubted=dict.fromkeys(changed, UNSEEN))
        case 1 | 2 as kind:
            flags = replace(flags, rest=UNSEEN, rest_is_platforms=kind == 2)
        case 3:
            env = Options({"VLLM_USE_RUST_FRONTEND": chance.choice("01")})
    return replace(BASE, launch=replace(BASE.launch, flags=flags, env=env))


def test_each_result_is_the_one_that_the_deployment_gets_alone():
    chance, catalogue = random.Random(3), load_catalogue()
    deployments = [varied(chance) for _ in range(60)]
    shared = assess_all(deployments, catalogue)
    assert list(shared) == [assess(deployment, catalogue) for deployment in deployments]


def test_settings_that_no_advisory_asks_about_keep_nothing_apart():
    flags = Options({**BASE.launch.flags.values, "port": 1, "model": "/another"})
    other = replace(BASE, launch=replace(BASE.launch, flags=flags))
    first, second = assess_all([BASE, other], load_catalogue())
    assert first.findings is second.findings
