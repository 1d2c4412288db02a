import pytest

from inferward.inventory.detectors.ollama import DETECTOR
from tests.support.binaries import compiled, conda_files, detected
from tests.support.layers import Symlink


def stamped(version):
    """As Go's linker stores a string that -X sets."""
    return compiled(
        f'struct {{ const char *text; long size; }} version = {{"{version}", {len(version)}}};'
        'const char *other = "0.9.5";',
        "-s",
    )


def test_the_real_stripped_binary_names_itself():
    layer = conda_files("ollama", "bin/ollama") | {"/bin/ollama": Symlink("/opt/conda/bin/ollama")}
    (found,) = detected(DETECTOR, layer)
    assert (found.name, found.version) == ("ollama", "0.24.0")
    assert found.location == "/opt/conda/bin/ollama"


@pytest.mark.parametrize(
    ("stamp", "version"),
    [
        ("0.17.1", "0.17.1"),
        ("0.33.0-rc2", "0.33.0rc2"),
        ("0.5.7-0-ga420a45-dirty", "0.5.7"),
        ("0.5.7-12-ga420a45", "0.5.8.dev12"),
        ("0.5.7-vendor", None),
        ("0.0.0", None),
    ],
)
def test_the_stamp_is_read_as_git_describe_writes_it(stamp, version):
    (found,) = detected(DETECTOR, {"/usr/bin/ollama": stamped(stamp)})
    assert found.version == version
    assert (found.missing is None) == (version is not None)


@pytest.mark.parametrize(
    ("line", "version"),
    [
        (r"build\t-ldflags=-X github.com/jmorganca/ollama/version.Version=0.1.17 -s", "0.1.17"),
        (r"mod\tgithub.com/ollama/ollama\tv0.6.2\th1:", "0.6.2"),
        (r"mod\tgithub.com/ollama/ollama\tv0.0.0-20250806225531-248dfce698e4\t", None),
        (r"mod\tgithub.com/ollama/ollama\t(devel)\t", None),
    ],
)
def test_gos_build_information_is_read(line, version):
    binary = compiled(f'const char *info = "\\n{line}\\n";')
    assert [c.version for c in detected(DETECTOR, {"/bin/ollama": binary})] == [version]


@pytest.mark.parametrize(("replaced", "version"), [(False, "0.12.3"), (True, None)])
def test_a_package_names_an_unstamped_binary_that_it_owns(replaced, version):
    package = {
        "/usr/bin/ollama": stamped("0.0.0"),
        "/lib/apk/db/installed": "P:ollama\nV:0.12.3-r1",
    }
    later = {"/usr/bin/ollama": compiled("")} if replaced else {}
    assert [c.version for c in detected(DETECTOR, package, later)] == [version]


def test_the_client_package_and_other_namesakes_are_not_the_server():
    layer = {
        "/usr/lib/python3/dist-packages/ollama/__init__.py": "",
        "/etc/logrotate.d/ollama": "weekly\n",
        "/usr/local/bin/ollama": "#!/bin/sh\n",
    }
    assert detected(DETECTOR, layer) == []
