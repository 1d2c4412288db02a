"""One sample image, the forms in which it is saved, and ways to damage them."""

import json
import random
import subprocess
from contextlib import ExitStack, contextmanager

from inferward.inventory.cache import Cache
from inferward.inventory.images.image import no_progress
from inferward.inventory.images.layer import Request
from inferward.inventory.images.sources import Sources
from inferward.scanning.scan import READERS
from inferward.settings import Settings
from tests.support.command import versions
from tests.support.images import OCI, SITE, digest_of, package, python, vllm, write_blob
from tests.support.images import write_layout as _write_layout
from tests.support.layers import tar_of
from tests.support.programs import program

#: Does not compress, so it makes up the middle of every form of the sample.
NOISE = random.Random(0).randbytes(700_000)
LAYERS = (
    python(),
    {**vllm("0.29.0"), **package("removed", "1.0"), "/opt/noise": NOISE},
    {
        f"{SITE}/.wh.vllm-0.29.0.dist-info": "",
        f"{SITE}/.wh.removed-1.0.dist-info": "",
        **vllm("0.31.0"),
    },
)
CONFIG = {"Entrypoint": ["vllm", "serve"], "Cmd": ["/model"], "Env": ["PATH=/usr/local/bin"]}


def write_sample(layout, **options):
    return _write_layout(layout, *LAYERS, **CONFIG, **options)


def is_sample(deployment):
    assert versions(deployment, "vllm") == ["0.31.0"]
    assert versions(deployment, "cpython") == ["3.12.3"]
    assert versions(deployment, "removed") == []
    assert deployment["launch"]["flags"] == {"model": "/model"}
    return True


@contextmanager
def opened(target, readers=READERS, progress=no_progress):
    """The first half of a scan: quicker, where no verdict is needed."""
    settings = Settings.from_environment()
    with ExitStack() as resources:
        sources = Sources(settings, Cache(settings.cache), progress, resources)
        yield sources.open(str(target), Request(tuple(readers)))


def vllm_records(target, **options):
    with opened(target, **options) as image:
        return [path.rpartition("/")[2] for path in image.files.find(r"vllm-.*\.dist-info")]


def skopeo_copy(*arguments):
    command = [program("skopeo"), "--insecure-policy", "copy", "--quiet", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def tagged(descriptor, name):
    return {**descriptor, "annotations": {"org.opencontainers.image.ref.name": name}}


def for_platform(descriptor, architecture, **more):
    return {**descriptor, "platform": {"os": "linux", "architecture": architecture, **more}}


def nested_index(layout, *descriptors):
    index = {"schemaVersion": 2, "mediaType": f"{OCI}.index.v1+json", "manifests": descriptors}
    return write_blob(layout, index, index["mediaType"])


def attestation(layout, subject):
    """As BuildKit writes it."""
    statement = write_blob(layout, {"_type": "Statement"}, "application/vnd.in-toto+json")
    platform = {"architecture": "unknown", "os": "unknown"}
    config = {**platform, "rootfs": {"type": "layers", "diff_ids": [statement["digest"]]}}
    manifest = {
        "schemaVersion": 2,
        "mediaType": f"{OCI}.manifest.v1+json",
        "config": write_blob(layout, config, f"{OCI}.config.v1+json"),
        "layers": [statement],
    }
    annotations = {
        "vnd.docker.reference.type": "attestation-manifest",
        "vnd.docker.reference.digest": subject["digest"],
    }
    descriptor = write_blob(layout, manifest, manifest["mediaType"])
    return {**descriptor, "platform": platform, "annotations": annotations}


def blob_path(layout, descriptor):
    return layout / "blobs" / descriptor["digest"].replace(":", "/")


def manifest_of(layout):
    [descriptor] = json.loads((layout / "index.json").read_text())["manifests"]
    return descriptor, json.loads(blob_path(layout, descriptor).read_text())


def files_of(folder):
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def docker_save_files(*layers, tags=("chat:1",), **config):
    """The members of `docker save` before Docker 25, with the manifest last."""
    tars = [tar_of(layer) for layer in layers]
    rootfs = {"type": "layers", "diff_ids": [digest_of(tar) for tar in tars]}
    document = {"architecture": "amd64", "os": "linux", "config": config, "rootfs": rootfs}
    content = json.dumps(document).encode()
    name = f"{digest_of(content)[7:]}.json"
    members = [f"{position}/layer.tar" for position in range(len(tars))]
    return {
        **dict(zip(members, tars, strict=True)),
        "0/VERSION": "1.0",
        name: content,
        "manifest.json": json.dumps([{"Config": name, "RepoTags": tags, "Layers": members}]),
    }


def altered(content):
    """One bit differs, inside the noise."""
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


def truncated(content):
    return content[: len(content) // 2]


def largest_file(folder):
    return max((p for p in folder.rglob("*") if p.is_file()), key=lambda p: p.stat().st_size)
