"""`--facts`: a person's word for what no scan can see."""

import json

import pytest

from tests.support.chat_deployment import RISKY, SHM, deployment, mounting, write_manifests
from tests.support.command import inferward, scan_one, scan_report, verdict, versions
from tests.support.images import SITE, vllm, vllm_image
from tests.support.loopback_server import Answer, serving

OCR_FLAW = "GHSA-gq5q-89c7-vhvx"
DIGEST = "sha256:" + "a" * 64


@pytest.fixture
def facts(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "facts.yaml").write_text(text, encoding)
        return "--facts", tmp_path / "facts.yaml"

    return write


def about(image, more):
    digest = json.loads((image / "index.json").read_text())["manifests"][0]["digest"]
    return f"vouched_by: platform team\nimages:\n  - digest: {digest}\n    {more}\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_vouched_version_settles_an_unnumbered_build(tmp_path, facts, encoding):
    image = vllm_image(tmp_path / "i", "0.1.dev20073+g8e685d198")
    assert verdict(scan_one(image, "--", *RISKY), SHM) == "unknown"
    report = scan_report(image, *facts(about(image, "upstream: 0.31.0"), encoding), "--", *RISKY)
    [found] = report["deployments"]
    assert (versions(found, "vllm"), verdict(found, SHM)) == (["0.31.0"], "exposed")
    assert found["components"][0]["vouched"] == report["vouched"][0]
    assert (report["vouched"][0]["by"], report["vouched"][0]["place"]["line"]) == (
        "platform team",
        3,
    )


def test_a_vouched_fix_clears_that_advisory_alone_and_says_who_vouched(tmp_path, facts):
    image = vllm_image(tmp_path / "i", "0.31.0+vendor5")
    given = facts(about(image, "fixes: [cve-2026-115912]"))
    before, after = scan_one(image, "--", *RISKY), scan_one(image, *given, "--", *RISKY)
    changed = [f for f in after["findings"] if f["verdict"] != verdict(before, f["id"])]
    assert [(f["id"], f["verdict"]) for f in changed] == [(SHM, "not_exposed")]
    assert "platform team vouches" in changed[0]["reason"]
    assert "platform team says that" in inferward("scan", image, *given, "--", *RISKY).out


def test_a_word_for_one_digest_says_nothing_of_another(tmp_path, facts):
    given = facts(about(vllm_image(tmp_path / "old", "0.30.0"), "upstream: 0.35.0"))
    report = scan_report(vllm_image(tmp_path / "new"), *given, "--", *RISKY)
    assert (report["vouched"], verdict(report["deployments"][0], SHM)) == ([], "exposed")


def test_a_vouched_version_does_not_outlast_an_install_at_start(tmp_path, facts):
    image = vllm_image(tmp_path / "i")
    script = f"pip install vllm==0.31.0 && vllm serve {' '.join(RISKY)}"
    given = facts(about(image, "upstream: 0.35.0"))
    found = scan_one(image, *given, "--entrypoint", "sh", "--", "-c", script)
    assert verdict(found, SHM) == "unknown"


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ({}, None),
        (mounting("/models"), None),
        (mounting(f"{SITE}/vllm"), "unknown"),
        (mounting("/usr/local"), "unknown"),
        (
            {"command": ["sh", "-c", f"cp /a.py {SITE}/vllm/; vllm serve {' '.join(RISKY)}"]},
            "unknown",
        ),
    ],
)
def test_a_pinned_image_that_is_out_of_reach_takes_its_vouched_version(
    tmp_path, facts, more, expected
):
    launch = {"command": ["vllm", "serve", *RISKY], **more}
    pinned = deployment(image=f"registry.test/ai@{DIGEST}", **launch)
    given = facts(f"images: [{{digest: '{DIGEST}', upstream: 0.32.0, vouched_by: vendor desk}}]")
    found = scan_one(write_manifests(tmp_path / "a.yaml", pinned), *given)
    assert ("0.32.0" in versions(found, "vllm"), verdict(found, SHM)) == (True, expected)


def test_a_word_for_one_engine_does_not_hide_another(tmp_path, facts):
    pinned = deployment(image=f"ghcr.io/ggml-org/llama.cpp@{DIGEST}", args=["-m", "/a.gguf"])
    given = facts(f"images: [{{digest: '{DIGEST}', upstream: 0.32.0, vouched_by: vendor desk}}]")
    found = scan_one(write_manifests(tmp_path / "a.yaml", pinned), *given)
    assert (found["engine"], versions(found, "llama.cpp")) == ("llama.cpp", [None])


def test_among_several_copies_a_word_is_for_the_vendors(tmp_path, facts):
    other = vllm("0.30.0+vendor1", "/opt/v/lib/python3.12/site-packages", "/opt/v/bin")
    image = vllm_image(tmp_path / "i", "0.31.0", other)
    found = scan_one(image, *facts(about(image, "upstream: 0.35.0")), "--", *RISKY)
    assert (versions(found, "vllm"), verdict(found, SHM)) == (["0.31.0", "0.35.0"], "exposed")


@pytest.mark.parametrize(
    ("entry", "warning"),
    [
        ("fixes: GHSA-6757-hggm-xxxx", "no advisory is known as"),
        ("fixes: X\n    component: vlm", "Nothing in --facts fits"),
    ],
)
def test_a_fact_that_does_nothing_is_pointed_out(tmp_path, facts, entry, warning):
    image = vllm_image(tmp_path / "i")
    [said] = scan_report(image, *facts(about(image, entry)), "--", *RISKY)["warnings"]
    assert warning in said


@pytest.mark.parametrize(
    ("arguments", "entry", "is_vouched"),
    [
        (["/models/a$(VARIANT)"], "path: '/models/a*'", False),
        (["/models/a/../b"], "path: '/models/a*'", False),
        (["/models/a", "--hf-config-path=$(VARIANT)"], "path: '/models/a*'", False),
        (["$(VARIANT)"], "path: '*'", False),
        (["$(VARIANT)"], "path: '*', deployment: inference/chat", True),
    ],
)
def test_a_models_pattern_fits_only_a_path_that_is_known(
    run_in, facts, arguments, entry, is_vouched
):
    given = facts(f"vouched_by: x\nmodels: [{{{entry}, config: {{architectures: [A]}}}}]")
    hidden = [{"name": "VARIANT", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}}]
    assert bool(run_in(args=arguments, env=hidden, options=given)["model"]["vouched"]) == is_vouched


def test_a_relative_path_on_a_volume_is_not_taken_for_a_name_on_the_hub(run_in, monkeypatch):
    with serving(lambda asked: Answer(404)) as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        run_in(args=["models/current"], workingDir="/data", **mounting("/data"))
    assert hub.asked == []


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("{path: '/models/*', config: ocr}", "exposed"),
        ("{path: /models/a/, config: ocr/config.json}", "exposed"),
        ("{path: /models/a, config: {architectures: [LlamaForCausalLM]}}", "not_exposed"),
        ("{path: /models/a, config: ocr, deployment: 'inference/*'}", "exposed"),
        ("{path: /models/a, config: ocr, deployment: other}", "unknown"),
        ("{path: /models/b, config: ocr}", "unknown"),
    ],
)
def test_a_model_on_a_volume_is_vouched_for_by_its_path(run_in, tmp_path, facts, entry, expected):
    (tmp_path / "ocr").mkdir()
    (tmp_path / "ocr/config.json").write_text('{"architectures": ["DeepseekOCRForCausalLM"]}')
    given = facts(f"vouched_by: model desk\nmodels: [{entry}]")
    found = run_in(args=["/models/a"], options=given, **mounting("/models"))
    assert verdict(found, OCR_FLAW) == expected
    assert bool(found["model"]["vouched"]) == (expected != "unknown")


def test_what_the_image_shows_of_a_model_comes_before_a_word(run_in, facts):
    given = facts(
        "models: [{path: '*', config: {architectures: [LlamaForCausalLM]}, vouched_by: x}]"
    )
    files = {"/m/config.json": '{"architectures": ["DeepseekOCRForCausalLM"]}'}
    assert verdict(run_in(args=["/m"], files=files, options=given), OCR_FLAW) == "exposed"


@pytest.mark.parametrize(
    ("path", "entry", "revision"),
    [
        ("/models/a", "models: [{path: /models/a, hub: acme/ocr, revision: v2}]", "v2"),
        (f"/models/hub/models--acme--ocr/snapshots/{'b' * 40}", "", "b" * 40),
    ],
)
def test_the_hub_gives_the_config_of_a_model_on_a_volume(
    run_in, facts, monkeypatch, path, entry, revision
):
    config = Answer(body=b'{"architectures": ["DeepseekOCRForCausalLM"]}')
    pages = {f"/acme/ocr/resolve/{revision}/config.json": config}
    with serving(lambda asked: pages.get(asked.path, Answer(404))) as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        found = run_in(args=[path], options=facts(f"vouched_by: x\n{entry}"), **mounting("/models"))
    assert verdict(found, OCR_FLAW) == "exposed"


def test_a_secrets_vouched_names_close_the_environment(run_in, facts):
    secret = {"args": ["/model"], "envFrom": [{"secretRef": {"name": "hub"}}]}
    given = facts(
        "vouched_by: x\nsecrets: [{name: hub, namespace: inference, variables: HF_TOKEN}]"
    )
    before, after = run_in(**secret), run_in(**secret, options=given)
    waiting = [
        [f["id"] for f in each["findings"] if any("Secret" in m["what"] for m in f["missing"])]
        for each in (before, after)
    ]
    assert (bool(waiting[0]), waiting[1]) == (True, [])
    assert after["launch"]["env"] == {"HF_TOKEN": "<redacted>"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("vouched_by: x\nimage: []", ":2: unknown key 'image'; did you mean 'images'?"),
        (f"images:\n- digest: {DIGEST}\n  upstream: 0.31.0", ":2: say who vouches"),
        ("vouched_by: x\nimages:\n- {digest: 'vllm:1', upstream: '1'}", ":3: expected a whole"),
        (f"vouched_by: x\nimages:\n- digest: {DIGEST}", "'upstream' version, its 'fixes'"),
        (f"vouched_by: x\nimages:\n- digest: {DIGEST}\n  upstream: b7880", "no version of vLLM"),
        ("vouched_by: x\nimages:\n" + f"- digest: {DIGEST}\n  fixes: X\n" * 2, "keep one entry"),
        ("vouched_by: x\nmodels: [{path: /m}]", "either its 'config' or"),
        ("vouched_by: x\nmodels: [{path: /m, config: absent}]", "there is no such folder"),
        ("vouched_by: x\nmodels: [{path: /m, config: {a: 1}}]", "with 'architectures'"),
        ("vouched_by: x\nmodels: [{path: /m, hub: ../x}]", "expected a name such as"),
        ("vouched_by: x\nsecrets: [{name: s, variables: [KEY=hunter2]}]", "without their values"),
        ("images: [", "not valid YAML"),
    ],
)
def test_a_mistake_names_its_file_and_line(tmp_path, facts, text, message):
    line = inferward("scan", vllm_image(tmp_path / "i"), *facts(text)).error_line
    assert "facts.yaml:" in line
    assert message in line
    assert "hunter2" not in line
