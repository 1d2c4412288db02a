"""Build the reference image: a minimal Debian with Python, plus one layer with vLLM's environment.

Needs root (for debootstrap), `uv`, and about 13 GB of disk.
"""

import argparse
import gzip
import hashlib
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

VLLM = "0.31.0"
TAG = "reference"
VENV = "opt/venv"
OCI = "application/vnd.oci.image"
TAR = [
    "tar",
    "-c",
    "--sort=name",
    "--format=pax",
    "--pax-option=delete=atime,delete=ctime",
    "--mtime=@0",
]


def build(layout: Path) -> None:
    """Write the image as an OCI layout, unless a finished one is there."""
    if (layout / "index.json").exists():
        return
    root = layout.with_name(layout.name + "-rootfs")
    install(root)
    (layout / "blobs/sha256").mkdir(parents=True, exist_ok=True)
    layers = [
        write_layer(layout, ["-C", str(root), f"--exclude=./{VENV}", "."]),
        write_layer(layout, ["-C", str(root), VENV]),
    ]
    config = {
        "architecture": "amd64",
        "os": "linux",
        "config": {
            "Env": [f"PATH=/{VENV}/bin:/usr/local/bin:/usr/bin:/bin"],
            "Entrypoint": ["vllm", "serve"],
        },
        "rootfs": {"type": "layers", "diff_ids": [diff_id for _, diff_id in layers]},
    }
    manifest = {
        "schemaVersion": 2,
        "mediaType": f"{OCI}.manifest.v1+json",
        "config": write_json(layout, config, f"{OCI}.config.v1+json"),
        "layers": [descriptor for descriptor, _ in layers],
    }
    entry = write_json(layout, manifest, f"{OCI}.manifest.v1+json")
    entry["annotations"] = {"org.opencontainers.image.ref.name": TAG}
    (layout / "oci-layout").write_text('{"imageLayoutVersion": "1.0.0"}')
    (layout / "index.json").write_text(json.dumps({"schemaVersion": 2, "manifests": [entry]}))


def install(root: Path) -> None:
    """Make the root file system. The environment is created inside it and filled from outside."""
    if not (root / VENV / "pyvenv.cfg").exists():
        shutil.rmtree(root, ignore_errors=True)
        packages = "--include=python3,python3-venv,ca-certificates"
        subprocess.run(["debootstrap", "--variant=minbase", packages, "bookworm", root], check=True)
        subprocess.run(["chroot", root, "python3", "-m", "venv", f"/{VENV}"], check=True)
    site = root / VENV / "lib/python3.11/site-packages"
    options = ["--python-version", "3.11", "--link-mode", "copy", "--target", str(site)]
    subprocess.run(["uv", "pip", "install", "--quiet", *options, f"vllm=={VLLM}"], check=True)
    # --target leaves console scripts in the wrong folder, with the host's interpreter.
    for script in (site / "bin").iterdir():
        content = script.read_bytes()
        if content.startswith(b"#!") and b"python" in content.partition(b"\n")[0]:
            script.write_bytes(f"#!/{VENV}/bin/python3\n".encode() + content.partition(b"\n")[2])
        script.replace(root / VENV / "bin" / script.name)
    (site / "bin").rmdir()


def write_layer(layout: Path, tar_arguments: list[str]) -> tuple[dict[str, object], str]:
    """Compress with zlib at level 6, as image builders do."""
    plain = hashlib.sha256()
    with (
        tempfile.NamedTemporaryFile(dir=layout, delete=False) as blob,
        gzip.GzipFile(fileobj=blob, mode="wb", compresslevel=6, mtime=0, filename="") as packed,
        subprocess.Popen([*TAR, *tar_arguments], stdout=subprocess.PIPE) as tar,
    ):
        assert tar.stdout is not None
        while chunk := tar.stdout.read(1 << 20):
            plain.update(chunk)
            packed.write(chunk)
    if tar.returncode:
        raise SystemExit(f"tar failed with status {tar.returncode}")
    with open(blob.name, "rb") as written:
        digest = hashlib.file_digest(written, "sha256").hexdigest()
    path = Path(blob.name).replace(layout / "blobs/sha256" / digest)
    descriptor = {
        "mediaType": f"{OCI}.layer.v1.tar+gzip",
        "digest": f"sha256:{digest}",
        "size": path.stat().st_size,
    }
    return descriptor, f"sha256:{plain.hexdigest()}"


def write_json(layout: Path, document: object, media_type: str) -> dict[str, object]:
    content = json.dumps(document).encode()
    digest = hashlib.sha256(content).hexdigest()
    (layout / "blobs/sha256" / digest).write_bytes(content)
    return {"mediaType": media_type, "digest": f"sha256:{digest}", "size": len(content)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("layout", type=Path)
    build(parser.parse_args().layout.resolve())
