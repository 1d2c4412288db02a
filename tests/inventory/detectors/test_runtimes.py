"""CPython, CUDA and Ghostscript."""

import platform
import sys
import venv
from pathlib import Path

import pytest

from tests.support.command import scan_one, verdict, versions
from tests.support.images import package, vllm_image, write_layout
from tests.support.layers import Symlink
from tests.support.programs import conda_environment

ELF = b"\x7fELF" + bytes(60)
TOOLKIT = {
    "/usr/local/cuda-13.0/version.json": '{"cuda": {"name": "CUDA SDK", "version": "13.0.1"}}',
    "/usr/local/cuda-13.0/lib64/libcudart.so.13.0.88": ELF,
    "/usr/local/cuda-13.0/lib64/libcudart.so.13": Symlink("libcudart.so.13.0.88"),
    "/usr/local/cuda": Symlink("cuda-13.0"),
}


def dpkg(name, version):
    return {"/var/lib/dpkg/status": f"Package: {name}\nVersion: {version}\n"}


@pytest.mark.parametrize("symlinks", [True, False])
def test_real_virtual_environment_has_this_interpreters_version(tmp_path, symlinks):
    venv.create(tmp_path, symlinks=symlinks)
    assert set(versions(scan_one(tmp_path), "cpython")) == {platform.python_version()}


def test_real_interpreter_is_read_from_its_own_bytes(tmp_path):
    prefix, line = Path(sys.base_prefix), "python{}.{}".format(*sys.version_info)
    binaries = [prefix / "bin" / line, *prefix.glob(f"lib/lib{line}.so.1.0")]
    files = {f"/opt/p/{path.relative_to(prefix)}": path.read_bytes() for path in binaries}
    image = write_layout(tmp_path, files, compress=bytes)
    assert versions(scan_one(image), "cpython") == [platform.python_version()]


def test_real_conda_python_agrees_with_its_record():
    environment = conda_environment("python-3.10")
    [record] = environment.glob("conda-meta/python-3.10.*.json")
    [found] = [c for c in scan_one(environment)["components"] if c["name"] == "cpython"]
    assert found["version"] == record.name.split("-")[1]
    assert found["evidence"][0]["path"].endswith("bin/python3.10")


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"/usr/bin/python3.10": ELF + b"3.2.0\0003.10.12\0"}, "3.10.12"),
        ({"/p/bin/python3.9": ELF, "/p/lib/libpython3.9.so.1.0": ELF + b"3.9.18\0"}, "3.9.18"),
        ({"/usr/bin/python3.10": ELF, **dpkg("python3.10-minimal", "3.10.12-1~22.04")}, "3.10.12"),
        (
            {
                "/p/bin/python3.13": ELF,
                "/p/include/python3.13/patchlevel.h": '#define PY_VERSION "3.13.0rc2"',
            },
            "3.13.0rc2",
        ),
        ({"/opt/bin/python3.10": ELF, **dpkg("python3.10", "3.10.12-1")}, None),
        ({"/v/pyvenv.cfg": "home = /gone\nversion_info = 3.12.7\n"}, "3.12.7"),
    ],
)
def test_cpython_version_comes_from_the_best_witness(tmp_path, files, expected):
    assert versions(scan_one(write_layout(tmp_path, files)), "cpython") == [expected]


def cuda(deployment):
    found = [c for c in deployment["components"] if c["name"] == "cuda"]
    return [(c["role"], c["version"], c["serving"]) for c in found]


def test_wheels_runtime_is_the_answer_with_the_toolkit_beside_it(tmp_path):
    wheels = package("nvidia-cuda-runtime", "13.0.96") | package("nvidia-cuda-nvcc", "13.5.37")
    deployment = scan_one(vllm_image(tmp_path, "0.31.0", TOOLKIT, wheels), "--", "m")
    assert cuda(deployment) == [
        ("runtime", "13.0.96", True),
        ("runtime", "13.0.88", False),
        ("toolkit", "13.0.1", False),
    ]


def test_system_runtime_serves_where_there_is_no_wheel(tmp_path):
    deployment = scan_one(vllm_image(tmp_path, "0.31.0", TOOLKIT), "--", "m")
    assert cuda(deployment) == [("runtime", "13.0.88", True), ("toolkit", "13.0.1", True)]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (dpkg("cuda-cudart-12-8", "12.8.90-1"), ["12.8.90", "12.8.1"]),
        (dpkg("cuda-cudart-11-8", "11.8.89-1"), ["11.8.89"]),
        ({"/etc/x": ""}, []),
    ],
)
def test_inherited_cuda_variable_counts_only_where_files_bear_it_out(tmp_path, files, expected):
    image = write_layout(tmp_path, files, Env=["CUDA_VERSION=12.8.1"])
    assert versions(scan_one(image), "cuda") == expected


@pytest.mark.parametrize(
    ("files", "version", "expected"),
    [
        (dpkg("ghostscript", "10.0.0~dfsg-11+deb12u8"), "10.0.0", "exposed"),
        ({"/usr/share/ghostscript/10.05.1/lib/x": ""}, "10.05.1", "not_exposed"),
        ({"/usr/lib64/libgs.so.9.54": ELF}, "9.54", "exposed"),
        ({}, None, "unknown"),
    ],
)
def test_ghostscript_decides_the_postscript_advisory(tmp_path, files, version, expected):
    image = vllm_image(tmp_path, "0.31.0", {"/usr/bin/gs": ELF, **files})
    deployment = scan_one(image, "--", "m", "--limit-mm-per-prompt.image", "1")
    assert versions(deployment, "ghostscript") == [version]
    assert verdict(deployment, "GHSA-h3rc-j82p-2c3h") == expected


def test_environment_cannot_show_that_its_machine_has_no_ghostscript(tmp_path):
    (tmp_path / "pyvenv.cfg").write_text("version = 3.12.3")
    (tmp_path / "lib/python3.12/site-packages/vllm-0.31.0.dist-info").mkdir(parents=True)
    next(tmp_path.glob("lib/*/*/*")).joinpath("METADATA").write_text("Name: vllm\nVersion: 0.31.0")
    deployment = scan_one(tmp_path, "--", "vllm", "serve", "m", "--limit-mm-per-prompt.image", "1")
    assert verdict(deployment, "GHSA-h3rc-j82p-2c3h") == "unknown"
