"""OCI layouts: tags, platforms, and metadata that is wrong."""

import copy
import gzip
import hashlib
import json
import platform

import pytest

from inferward.domain.errors import BadInputError
from inferward.inventory.images.streams import zstd
from tests.support.command import inferward, scan_one, versions
from tests.support.images import OCI, vllm, write_blob, write_index, write_layout, write_manifest
from tests.support.layers import tar_of
from tests.support.saved_images import (
    attestation,
    blob_path,
    docker_save_files,
    for_platform,
    is_sample,
    manifest_of,
    nested_index,
    opened,
    tagged,
    vllm_records,
    write_sample,
)


@pytest.mark.parametrize("compress", [gzip.compress, zstd.compress, bytes])
def test_layers_are_gzip_zstd_or_plain(tmp_path, compress):
    found = scan_one(write_sample(tmp_path, compress=compress))
    descriptor, manifest = manifest_of(tmp_path)
    assert is_sample(found)
    assert found["image"]["digest"] == descriptor["digest"]
    assert found["components"][0]["evidence"][0]["layer"] == manifest["layers"][2]["digest"]


def test_empty_and_repeated_layers_are_applied_in_their_places(tmp_path):
    layers = ({"a": "1"}, b"", {"a": "2"}, bytes(1024), {"a": "1"})
    with opened(write_layout(tmp_path, *layers)) as image:
        assert image.files.content("/a") == b"1"


def test_sha512_digests_are_verified(tmp_path):
    _, manifest = manifest_of(write_layout(tmp_path, vllm("0.31.0"), compress=bytes))
    [layer] = manifest["layers"]
    content = blob_path(tmp_path, layer).read_bytes()
    layer["digest"] = "sha512:" + hashlib.sha512(content).hexdigest()
    write_index(tmp_path, write_blob(tmp_path, manifest, manifest["mediaType"]))
    blob_path(tmp_path, layer).parent.mkdir()
    blob_path(tmp_path, layer).write_bytes(content.replace(b"n: 0.31.0", b"n: 0.33.0"))
    assert "does not match its digest" in inferward("scan", tmp_path).error_line
    blob_path(tmp_path, layer).write_bytes(content)
    assert vllm_records(tmp_path) == ["vllm-0.31.0.dist-info"]


@pytest.fixture
def tags(tmp_path):
    old, new = (write_manifest(tmp_path, vllm(version)) for version in ("0.29.0", "0.31.0"))
    write_index(tmp_path, tagged(old, "chat:1"), tagged(new, "team/chat:1"), tagged(new, "new"))
    return {"path": tmp_path, "digest": old["digest"]}


@pytest.mark.parametrize(
    ("target", "version"),
    [
        ("{path}:new", "0.31.0"),
        ("oci:{path}:new", "0.31.0"),
        ("{path}:team/chat:1", "0.31.0"),
        ("{path}:chat:1", "0.29.0"),
        ("{path}@{digest}", "0.29.0"),
    ],
)
def test_one_of_several_images_is_chosen_by_name_or_digest(tags, target, version):
    assert vllm_records(target.format(**tags)) == [f"vllm-{version}.dist-info"]


@pytest.mark.parametrize(
    ("suffix", "cause"), [("", "several images"), (":1", "several images"), (":2", "no tag '2'")]
)
def test_an_unclear_choice_is_refused_with_the_names(tags, suffix, cause):
    line = inferward("scan", f"{tags['path']}{suffix}").error_line
    assert cause in line
    assert "chat:1" in line.partition(cause)[2]


def multi_platform(layout, **by_architecture):
    entries = []
    for architecture, version in by_architecture.items():
        image = write_manifest(layout, vllm(version), architecture=architecture)
        entries += [attestation(layout, image), for_platform(image, architecture)]
    return write_index(layout, nested_index(layout, nested_index(layout, *entries)))


@pytest.mark.parametrize(
    ("options", "version", "shown"),
    [
        ([], "0.31.0", "linux/amd64"),
        (["--platform", "linux/arm64/v8"], "0.29.0", "linux/arm64"),
        (["--platform", "aarch64"], "0.29.0", "linux/arm64"),
    ],
)
def test_a_nested_index_with_attestations_gives_one_platform(tmp_path, options, version, shown):
    found = scan_one(multi_platform(tmp_path, arm64="0.29.0", amd64="0.31.0"), *options)
    assert (versions(found, "vllm"), found["image"]["platform"]) == ([version], shown)


def test_without_amd64_this_machines_platform_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    layout = multi_platform(tmp_path, s390x="0.29.0", arm64="0.31.0")
    assert vllm_records(layout) == ["vllm-0.31.0.dist-info"]


@pytest.mark.parametrize(
    ("make", "options", "cause"),
    [
        (lambda p: multi_platform(p, s390x="0.31.0"), [], "choose one of linux/s390x with"),
        (lambda p: multi_platform(p, amd64="0.31.0"), ["--platform", "arm64"], "for linux/arm64"),
        (write_sample, ["--platform", "linux/arm64"], "no image for linux/arm64"),
        (multi_platform, [], "nor any other"),
        (write_index, [], "holds no image"),
        (write_layout, [], "has no layers"),
        (write_sample, ["--platform", "linux//"], "is not a platform"),
    ],
)
def test_no_image_for_the_platform_is_an_error_not_a_clean_report(tmp_path, make, options, cause):
    assert cause in inferward("scan", make(tmp_path), *options).error_line


@pytest.mark.parametrize("part", ["manifest", "configuration"])
@pytest.mark.parametrize("fault", ["lacks the", "does not match"])
def test_a_missing_or_altered_document_is_refused(tmp_path, part, fault):
    descriptor, manifest = manifest_of(write_sample(tmp_path))
    path = blob_path(tmp_path, descriptor if part == "manifest" else manifest["config"])
    path.unlink() if fault == "lacks the" else path.write_bytes(path.read_bytes() + b" ")
    line = inferward("scan", tmp_path).error_line
    assert part in line
    assert fault in line


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda m: m.update(schemaVersion=1), "schema 1"),
        (lambda m: m["config"].update(mediaType="application/vnd.cncf.helm.v1"), "an artifact"),
        (lambda m: m["layers"].pop(), "lists 2 of its 3 layers"),
        (lambda m: m["layers"][0].update(digest="sha256:../../../outside"), "not a SHA-256"),
        (lambda m: m["layers"][0].update(digest="sha256:" + "0" * 64), "lacks its layer"),
    ],
)
def test_a_manifest_that_describes_no_whole_image_is_refused(tmp_path, change, cause):
    _, manifest = manifest_of(write_sample(tmp_path))
    change(manifest)
    write_index(tmp_path, write_blob(tmp_path, manifest, manifest["mediaType"]))
    assert cause in inferward("scan", tmp_path).error_line


def mutations(document):
    """The document with each of its values in turn replaced by one of another kind."""
    yield from (None, -1, "\0\ud800", [], [[]], {}, {"a": None})
    if isinstance(document, dict | list):
        for key in list(document) if isinstance(document, dict) else range(len(document)):
            for value in mutations(document[key]):
                changed = copy.copy(document)
                changed[key] = value
                yield changed


def outcomes(targets):
    found = set()
    for target in targets:
        try:
            found.add(" ".join(vllm_records(target)))
        except BadInputError:
            found.add("refused")
    return found


@pytest.mark.parametrize("part", ["index", "manifest", "configuration"])
def test_malformed_metadata_is_refused_or_harmless(tmp_path, part):
    config = {"Entrypoint": ["vllm"], "Cmd": ["serve"], "Env": ["A=1"], "WorkingDir": "/"}
    descriptor, manifest = manifest_of(write_layout(tmp_path, vllm("0.31.0"), **config))
    documents = {
        "index": {"schemaVersion": 2, "manifests": [for_platform(descriptor, "amd64", variant="")]},
        "manifest": manifest,
        "configuration": json.loads(blob_path(tmp_path, manifest["config"]).read_text()),
    }

    def write(changed):
        if part == "configuration":
            changed = {**manifest, "config": write_blob(tmp_path, changed, f"{OCI}.config.v1+json")}
        if part != "index":
            changed = {"manifests": [write_blob(tmp_path, changed, manifest["mediaType"])]}
        (tmp_path / "index.json").write_text(json.dumps(changed))
        return tmp_path

    assert outcomes(map(write, mutations(documents[part]))) == {"refused", "vllm-0.31.0.dist-info"}


def test_a_malformed_listing_of_docker_save_is_refused_or_harmless(tmp_path):
    files = docker_save_files(vllm("0.31.0"))

    def write(listing):
        (tmp_path / "a.tar").write_bytes(tar_of({**files, "manifest.json": json.dumps(listing)}))
        return tmp_path / "a.tar"

    listing = json.loads(files["manifest.json"])
    assert outcomes(map(write, mutations(listing))) == {"refused", "vllm-0.31.0.dist-info"}


@pytest.mark.parametrize("content", [b"", b"<html>", b"\xff\xfe{", b"[" * 100_000], ids=len)
def test_an_index_that_is_no_json_is_refused(tmp_path, content):
    (write_sample(tmp_path) / "index.json").write_bytes(content)
    assert "its index is not valid JSON" in inferward("scan", tmp_path).error_line
