"""Small images with the layout of real ones."""

import gzip
import hashlib
import json

from tests.support.layers import Symlink, tar_of

OCI = "application/vnd.oci.image"
SITE = "/usr/local/lib/python3.12/dist-packages"


def digest_of(content):
    return "sha256:" + hashlib.sha256(content).hexdigest()


def package(name, version, site=SITE):
    record = f"{site}/{name.replace('-', '_')}-{version}.dist-info"
    return {f"{record}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"}


def python(version="3.12.3", prefix="/usr"):
    """Before 3.11 a version is only a string in the binary, and any line can be read that way."""
    line = version.rpartition(".")[0]
    return {
        f"{prefix}/bin/python{line}": b"\x7fELF" + bytes(60) + version.encode() + b"\0",
        f"{prefix}/bin/python3": Symlink(f"python{line}"),
    }


def console_script(module, interpreter="/usr/bin/python3"):
    return (
        f"#!{interpreter}\nimport sys\nfrom {module} import main\n"
        "if __name__ == '__main__':\n    sys.exit(main())\n"
    )


def vllm(version="0.31.0", site=SITE, scripts="/usr/local/bin", interpreter="/usr/bin/python3"):
    return {
        **package("vllm", version, site),
        f"{site}/vllm/__init__.py": "",
        f"{site}/vllm/_version.py": f"__version__ = version = '{version}'\n",
        f"{scripts}/vllm": console_script("vllm.entrypoints.cli.main", interpreter),
    }


def write_blob(layout, content, media_type):
    if not isinstance(content, bytes):
        content = json.dumps(content).encode()
    path = layout / "blobs" / digest_of(content).replace(":", "/")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return {"mediaType": media_type, "digest": digest_of(content), "size": len(content)}


def write_manifest(layout, *layers, architecture="amd64", compress=gzip.compress, **config):
    """Gives the manifest's descriptor. `config` is the image's: Entrypoint, Cmd, Env, ..."""
    tars = [layer if isinstance(layer, bytes) else tar_of(layer) for layer in layers]
    blobs = [compress(tar) for tar in tars]
    suffixes = {b"\x1f\x8b": "+gzip", b"\x28\xb5": "+zstd"}
    rootfs = {"type": "layers", "diff_ids": [digest_of(tar) for tar in tars]}
    document = {"architecture": architecture, "os": "linux", "config": config, "rootfs": rootfs}
    manifest = {
        "schemaVersion": 2,
        "mediaType": f"{OCI}.manifest.v1+json",
        "config": write_blob(layout, document, f"{OCI}.config.v1+json"),
        "layers": [
            write_blob(layout, blob, f"{OCI}.layer.v1.tar{suffixes.get(blob[:2], '')}")
            for blob in blobs
        ],
    }
    return write_blob(layout, manifest, manifest["mediaType"])


def write_index(layout, *descriptors):
    (layout / "oci-layout").write_text('{"imageLayoutVersion": "1.0.0"}')
    (layout / "index.json").write_text(json.dumps({"schemaVersion": 2, "manifests": descriptors}))
    return layout


def write_layout(layout, *layers, **options):
    """An OCI layout with one image, tagged `latest`."""
    descriptor = write_manifest(layout, *layers, **options)
    descriptor["annotations"] = {"org.opencontainers.image.ref.name": "latest"}
    return write_index(layout, descriptor)


def vllm_image(layout, version="0.31.0", *more_layers, **options):
    options = {"Entrypoint": ["vllm", "serve"], **options}
    return write_layout(layout, python(), vllm(version), *more_layers, **options)
