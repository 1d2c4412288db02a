"""Saved images as real programs write them, whole and damaged, from files and from pipes."""

import bz2
import gzip
import json
import lzma
import os
import shutil
import threading
from pathlib import Path

import pytest

from inferward.inventory.images.streams import zstd
from tests.support.command import inferward, scan_one
from tests.support.images import python, vllm, write_index, write_manifest
from tests.support.layers import Hardlink, Symlink, tar_of
from tests.support.processes import scan_process
from tests.support.saved_images import (
    CONFIG,
    LAYERS,
    altered,
    attestation,
    blob_path,
    docker_save_files,
    files_of,
    for_platform,
    is_sample,
    largest_file,
    nested_index,
    opened,
    skopeo_copy,
    truncated,
    vllm_records,
    write_sample,
)

SAMPLE = ["vllm-0.31.0.dist-info"]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    source = f"oci:{write_sample(folder / 'layout')}:latest"
    skopeo_copy(source, f"docker-archive:{folder}/docker.tar:chat:1")
    skopeo_copy(source, f"oci-archive:{folder}/oci.tar:1")
    skopeo_copy(source, f"dir:{folder}/dir")
    skopeo_copy(
        "--dest-compress-format=zstd", f"docker-archive:{folder}/docker.tar", f"oci:{folder}/zstd"
    )
    for name in ("docker", "oci"):
        (folder / f"{name}.tgz").write_bytes(gzip.compress((folder / f"{name}.tar").read_bytes()))
    return folder


@pytest.mark.parametrize(
    "target",
    [
        "{}/docker.tar",
        "docker-archive:{}/docker.tar:chat:1",
        "oci-archive:{}/oci.tar:1",
        "dir:{}/dir",
        "{}/zstd",
        "{}/docker.tgz",
        "{}/oci.tgz",
    ],
)
def test_what_skopeo_writes_is_read(saved, target):
    assert is_sample(scan_one(target.format(saved)))


@pytest.mark.parametrize("compress", [zstd.compress, lzma.compress, bz2.compress])
def test_an_archive_is_recognised_by_content_however_it_is_compressed(tmp_path, compress):
    (tmp_path / "image").write_bytes(compress(tar_of(docker_save_files(vllm("0.31.0")))))
    assert vllm_records(tmp_path / "image") == SAMPLE


@pytest.mark.parametrize("name", ["layout", "dir", "docker.tar", "oci.tar", "docker.tgz"])
@pytest.mark.parametrize("damage", [altered, truncated])
def test_damage_is_refused_with_a_cold_or_warm_cache_and_poisons_nothing(
    saved, tmp_path, name, damage
):
    target = tmp_path / name
    (shutil.copytree if (saved / name).is_dir() else shutil.copy)(saved / name, target)
    victim = largest_file(target) if target.is_dir() else target
    whole = victim.read_bytes()
    for _ in ("cold", "warm"):
        victim.write_bytes(damage(whole))
        line = inferward("scan", target).error_line
        assert "cannot be read" in line or "truncated" in line
        victim.write_bytes(whole)
        assert vllm_records(target) == SAMPLE


def test_a_forged_version_is_refused_though_size_and_time_are_unchanged(tmp_path):
    layout = write_index(tmp_path, write_manifest(tmp_path, vllm("0.31.0"), compress=bytes))
    assert vllm_records(layout) == SAMPLE
    layer = largest_file(layout)
    before = layer.stat()
    layer.write_bytes(layer.read_bytes().replace(b"n: 0.31.0", b"n: 0.33.0"))
    os.utime(layer, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "does not match its digest" in inferward("scan", layout).error_line


def test_standard_input_is_read_and_verified_on_every_scan(saved):
    content = (saved / "docker.tar").read_bytes()
    assert is_sample(json.loads(scan_process("-", piped=content).out)["deployments"][0])
    assert "does not match its digest" in scan_process("-", piped=altered(content)).error_line
    assert "cannot be read" in scan_process("-", piped=truncated(content)).error_line


def piped(folder, content):
    """As the shell's `<(...)` gives it."""
    path = folder / f"pipe{len(list(folder.iterdir()))}"
    os.mkfifo(path)
    threading.Thread(target=path.write_bytes, args=(content,), daemon=True).start()
    return path


@pytest.mark.parametrize(("name", "is_read"), [("start.sh", True), ("start", False)])
def test_a_pipes_wrapper_script_is_read_or_unknown_with_a_cold_or_warm_cache(
    tmp_path, name, is_read
):
    script = {f"/{name}": '#!/bin/sh\nexec vllm serve "$@" --enable-scale-out\n'}
    content = tar_of(docker_save_files(python(), vllm(), script, Entrypoint=[f"/{name}"]))
    for model in ("/cold", "/warm"):
        launch = scan_one(piped(tmp_path, content), "--", model)["launch"]
        assert ("enable-scale-out" in launch["flags"]) == is_read
        assert bool(launch["unresolved"]) != is_read


def test_a_compressed_archive_is_read_again_for_a_file_that_the_launch_names(tmp_path):
    files = docker_save_files({"/other": "1"}, {"/start": "2"})
    (tmp_path / "a.tgz").write_bytes(gzip.compress(tar_of(files)))
    with opened(tmp_path / "a.tgz") as image:
        assert (image.files.content("/start"), image.files.content("/other")) == (b"2", b"1")


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
@pytest.mark.parametrize("link", [Symlink("../0/layer.tar"), Hardlink("0/layer.tar")])
def test_a_repeated_layer_is_a_link_in_docker_save(tmp_path, compress, link):
    files = docker_save_files({"a": "1"}, {"a": "2"}, {"a": "1"}) | {"2/layer.tar": link}
    (tmp_path / "a").write_bytes(compress(tar_of(files)))
    with opened(tmp_path / "a") as image:
        assert image.files.content("/a") == b"1"


def hybrid(layout, *images, indexed):
    """Docker 25 and later: an OCI layout, with the older listing beside its index."""
    listing = []
    for image in images:
        manifest = json.loads(blob_path(layout, image).read_text())
        config, *layers = (
            str(blob_path(Path(), part)) for part in (manifest["config"], *manifest["layers"])
        )
        listing.append({"Config": config, "RepoTags": None, "Layers": layers})
    files = files_of(write_index(layout)) | {"manifest.json": json.dumps(listing)}
    return tar_of(files | {"index.json": json.dumps({"schemaVersion": 2, "manifests": indexed})})


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
@pytest.mark.parametrize("store", ["classic", "untagged", "containerd"])
def test_docker_25s_archives_are_read(tmp_path, store, compress):
    layout, stored = tmp_path / "layout", gzip.compress if store == "containerd" else bytes
    image = write_manifest(layout, *LAYERS, compress=stored, **CONFIG)
    names = {"io.containerd.image.name": "docker.io/library/chat:1"}
    # containerd keeps the registry's whole index, but only the platform that was pulled.
    absent = for_platform({**image, "digest": "sha256:" + "0" * 64}, "arm64")
    index = nested_index(layout, absent, for_platform(image, "amd64"), attestation(layout, image))
    indexed = {
        "classic": [{**image, "annotations": names}],
        "untagged": None,
        "containerd": [{**index, "annotations": names}],
    }[store]
    (tmp_path / "a").write_bytes(compress(hybrid(layout, image, indexed=indexed)))
    assert vllm_records(f"{tmp_path}/a{':chat:1' if indexed else ''}") == SAMPLE


def test_an_image_that_dockers_index_leaves_out_is_not_overlooked(tmp_path):
    images = [write_manifest(tmp_path / "l", vllm(v), compress=bytes) for v in ("0.33.0", "0.29.0")]
    (tmp_path / "a").write_bytes(hybrid(tmp_path / "l", *images, indexed=images[:1]))
    assert "several images" in inferward("scan", tmp_path / "a").error_line


def test_an_altered_configuration_in_docker_save_is_refused(tmp_path):
    content = tar_of(docker_save_files(vllm(), Cmd=["--one"])).replace(b"--one", b"--two")
    (tmp_path / "a").write_bytes(content)
    assert "configuration does not match" in inferward("scan", tmp_path / "a").error_line


@pytest.mark.parametrize(
    "content",
    [b"", b"FROM scratch\n", gzip.compress(b"text" * 500), tar_of({"etc/hostname": "a"})],
    ids=["empty", "text", "compressed text", "another tar"],
)
def test_a_file_that_is_no_image_is_refused(tmp_path, content):
    (tmp_path / "a").write_bytes(content)
    assert "it is no image" in inferward("scan", tmp_path / "a").error_line


@pytest.mark.parametrize("target", ["./absent", "/absent", "absent.tar", "oci:absent", "", "a b"])
def test_a_path_that_is_absent_is_not_taken_for_a_reference(target):
    assert "no such file or folder" in inferward("scan", target).error_line
