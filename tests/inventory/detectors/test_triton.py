import pytest

from inferward.inventory.detectors.triton import DETECTOR
from tests.support.binaries import detected

SERVER = "/opt/tritonserver/bin/tritonserver"


def found_with(text, **env):
    layer = {SERVER: b"\x7fELF"} | ({"/opt/tritonserver/TRITON_VERSION": text} if text else {})
    (found,) = detected(DETECTOR, layer, env=env)
    assert (found.name, found.location) == ("triton", SERVER)
    assert (found.version is None) == (found.missing is not None)
    return found


@pytest.mark.parametrize(
    ("text", "release"),
    [
        ("2.0.0", "20.06"),
        ("2.6.0", "20.12"),
        ("2.7.0", "21.02"),
        ("2.41.0", "23.12"),
        ("2.59.0", "25.06"),
        ("2.59.1", "25.07"),
        ("2.60.0", "25.08"),
        ("2.69.0\n", "26.05"),
        ("2.73.0dev", "26.09.dev0"),
        ("2.99.0", None),
        (b"\xff\0", None),
        (None, None),
    ],
)
def test_the_server_version_is_mapped_to_its_container_release(text, release):
    assert found_with(text).version == release


def test_an_inherited_variable_does_not_overrule_the_file():
    found = found_with("2.69.0", NVIDIA_TRITON_SERVER_VERSION="26.06")
    assert found.version == "26.05"
    assert "26.06" in found.note


@pytest.mark.parametrize(
    ("text", "paired", "release"),
    [("2.80.0", "2.80.0", "27.04"), ("2.80.0", "2.81.0", None), (None, "2.80.0", None)],
)
def test_the_variable_names_a_newer_release_only_where_its_pair_fits(text, paired, release):
    found = found_with(text, NVIDIA_TRITON_SERVER_VERSION="27.04", TRITON_SERVER_VERSION=paired)
    assert found.version == release


def test_the_compiler_and_the_client_sdk_are_not_the_server():
    layer = {
        "/usr/lib/python3/dist-packages/triton/__init__.py": "",
        "/usr/lib/python3/dist-packages/tritonserver/__init__.py": "",
        "/workspace/TRITON_VERSION": "2.69.0",
    }
    assert detected(DETECTOR, layer, env={"NVIDIA_TRITON_SERVER_VERSION": "26.05"}) == []
