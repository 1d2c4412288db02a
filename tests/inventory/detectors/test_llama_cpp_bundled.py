import pytest

from inferward.domain.component import Component, Evidence
from inferward.inventory.detectors import llama_bundled, llama_cpp
from tests.support.binaries import compiled, conda_files, detected, numbered

SITE = "/opt/conda/lib/python3.12/site-packages"


def bindings(version):
    evidence = (Evidence(f"{SITE}/llama_cpp_python.dist-info/METADATA"),)
    return Component("llama-cpp-python", version, evidence, location=SITE, python_package=True)


def ollama(version):
    return compiled(f'const char *f = "-X=github.com/ollama/ollama/version.Version={version}";')


def copies(layer, *components):
    detectors = (llama_cpp.DETECTOR, llama_bundled.DETECTOR)
    return [c for detector in detectors for c in detected(detector, layer, components=components)]


@pytest.mark.parametrize(
    ("release", "version", "commit"),
    [
        ("0.3.16", "b6170", "4227c9be4"),
        ("0.3.16+cu124", "b6170", "4227c9be4"),
        ("0.3.38", "b12651", "f5e6915c2"),
        ("9.9.9", None, None),
        (None, None, None),
    ],
)
def test_the_bindings_copy_is_listed_once_by_its_pin(release, version, commit):
    layer = {f"{SITE}/{lib}/libllama.so": compiled("") for lib in ("llama_cpp/lib", "lib")}
    (found,) = copies(layer, bindings(release))
    assert (found.version, found.commit, found.location) == (version, commit, SITE)
    assert found.bundled_in == "llama-cpp-python"
    assert (found.missing is None) == (version is not None)


def test_a_pin_is_not_believed_of_a_library_of_another_age():
    layer = conda_files("llama-5649", "lib/libllama.so", prefix=f"{SITE}/llama_cpp")
    (found,) = copies(layer, bindings("0.3.35"))
    assert found.version is None


def test_condas_bindings_use_the_separate_package():
    layer = conda_files("llama-7880", "lib/libllama*", "conda-meta/llama.cpp-*")
    (found,) = copies(layer, bindings("0.3.16"))
    assert (found.version, found.bundled_in) == ("b7880", None)


def test_an_older_ollama_carries_a_patched_copy():
    (found,) = copies(conda_files("ollama", "bin/ollama", "lib/ollama/libggml-base*"))
    assert (found.version, found.commit, found.bundled_in) == ("b7437", "ec98e2002", "ollama")
    assert found.location == "/opt/conda/bin/ollama"
    assert "patches" in found.note


@pytest.mark.parametrize(
    ("release", "commit", "version"),
    [("0.30.0", "unknown", "b9452"), ("0.99.0", "f5e6915", "b12651"), ("0.99.0", "0000000", None)],
)
def test_ollamas_llama_server_is_listed_once(release, commit, version):
    layer = {
        "/usr/bin/ollama": ollama(release),
        "/usr/lib/ollama/llama-server": numbered(1, commit),
    }
    (found,) = copies(layer)
    assert (found.version, found.location, found.note) == (version, "/usr/bin/ollama", None)
    assert found.evidence[-1].path == "/usr/lib/ollama/llama-server"


def test_ollamas_llama_server_without_ollama_is_an_installation():
    (found,) = copies({"/usr/lib/ollama/llama-server": numbered(1)})
    assert found.bundled_in is None
