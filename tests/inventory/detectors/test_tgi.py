import pytest

from inferward.domain.component import Component
from inferward.inventory.detectors.tgi import DETECTOR
from tests.support.binaries import detected

LAUNCHER = "/usr/local/bin/text-generation-launcher"
ROUTER = "/usr/local/bin/text-generation-router"
PACKAGE = Component("text-generation-server", "2.0.5.dev0", python_package=True)


def binary(crate, label="N/A"):
    """Strings run together, as rustc lays out those of clap's derive."""
    return f"\x7fELFApp ConfigurationOlivier Dehaene{crate}Text Generation Launcher..{label}d0e"


@pytest.mark.parametrize(
    ("crate", "label", "version"),
    [
        ("3.3.6-dev0", "sha-efb94e0", "3.3.6"),
        ("3.3.6-dev0", "sha-dfb3fbe-rocm", "3.3.7"),
        ("2.0.2", "sha-40213c9", "2.0.3"),
        ("3.3.5", "N/A", "3.3.5"),
        ("3.3.6-dev0", "sha-0000000", None),
        ("2.0.2", "N/A", None),
        ("", "N/A", None),
    ],
)
def test_the_release_comes_from_the_commit_or_an_unambiguous_crate(crate, label, version):
    layer = {LAUNCHER: binary(crate, label), ROUTER: binary(crate, label)}
    (found,) = detected(DETECTOR, layer, components=[PACKAGE])
    assert (found.name, found.version, found.location) == ("tgi", version, LAUNCHER)
    assert (found.missing is None) == (version is not None)


def test_executables_of_two_releases_are_no_release():
    (found,) = detected(DETECTOR, {LAUNCHER: binary("3.3.5"), ROUTER: binary("1.4.5")})
    assert found.version is None


def test_the_python_package_shows_tgi_but_not_its_version():
    (found,) = detected(DETECTOR, {}, components=[PACKAGE])
    assert (found.name, found.version) == ("tgi", None)
