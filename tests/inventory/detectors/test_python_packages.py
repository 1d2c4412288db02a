"""Python packages are listed as Python would find them."""

import pytest

from tests.support.command import scan_one, verdict, versions
from tests.support.images import SITE, package, python, write_layout
from tests.support.layers import FOLDER, Hardlink, Symlink

METADATA = "Metadata-Version: 2.1\nName: My_Package\nVersion: 1.2\n\nName: other\nVersion: 9\n"
RECORD = f"{SITE}/my_package-1.2.dist-info"
UV_CACHE = "/root/.cache/uv/archive-v0/abc/my_package-1.2.dist-info"


@pytest.fixture
def scan(tmp_path):
    return lambda *layers: scan_one(write_layout(tmp_path, python(), *layers))


@pytest.mark.parametrize(
    "files",
    [
        {f"{RECORD}/METADATA": METADATA},
        {f"{RECORD}/METADATA": METADATA.replace("\n", "\r\n").encode("utf-8-sig")},
        {f"{RECORD}/METADATA": METADATA.encode() + b"caf\xe9"},
        {f"{RECORD}/RECORD": ""},
        {f"{SITE}/my_package.egg-info/PKG-INFO": METADATA},
        {f"{SITE}/my_package-1.2-py3.12.egg-info": METADATA},
        {f"{SITE}/my_package-1.2-py3.12.egg/EGG-INFO/PKG-INFO": METADATA},
        {f"{UV_CACHE}/METADATA": METADATA, f"{RECORD}/METADATA": Hardlink(f"{UV_CACHE}/METADATA")},
        {f"{UV_CACHE}/METADATA": METADATA, f"{RECORD}/METADATA": Symlink(f"{UV_CACHE}/METADATA")},
        {f"{UV_CACHE}/METADATA": METADATA, RECORD: Symlink(UV_CACHE)},
        {"/store/3f": METADATA, f"{SITE}/renamed-0.dist-info/METADATA": Hardlink("/store/3f")},
    ],
    ids=[
        *("only-metadata", "windows", "latin-1", "no-metadata", "egg-folder", "egg-file", "egg"),
        *("hard-link", "symbolic-link", "linked-folder", "link-to-any-name"),
    ],
)
def test_package_is_listed_once(scan, files):
    packages = [c for c in scan(files)["components"] if c["python_package"]]
    assert [(c["name"], c["version"]) for c in packages] == [("my-package", "1.2")]
    assert packages[0]["evidence"][0]["path"].startswith(SITE)


@pytest.mark.parametrize(
    "files",
    [
        package("a", "1", f"{SITE}/pip/_vendor"),
        package("a", "1", f"{SITE}/ray/thirdparty_files"),
        package("a", "1", "/root/.cache/uv/archive-v0/abc"),
        {
            **package("a", "1", "/opt/conda/pkgs/a-1-py312_0/lib/python3.12/site-packages"),
            "/opt/conda/pkgs/a-1-py312_0/info/index.json": "{}",
        },
        {f"{SITE}/a-1.dist-info": FOLDER},
    ],
    ids=["pip", "ray", "uv", "conda", "empty"],
)
def test_vendored_or_cached_copy_is_not_installed(scan, files):
    assert versions(scan(files), "a") == []


def test_stale_record_gives_way_to_the_one_beside_the_code(scan):
    def installed(version):
        return {**package("pillow", version), f"{SITE}/pillow/__init__.py": version}

    deployment = scan(installed("12.0.0"), installed("12.3.0"))
    assert versions(deployment, "pillow", serving=True) == ["12.3.0"]
    assert versions(deployment, "pillow", serving=False) == ["12.0.0"]


def test_editable_sglang_is_one_engine(scan):
    url = '{"dir_info": {"editable": true}, "url": "file:///sgl-workspace/sglang/python"}'
    deployment = scan(
        {
            **package("sglang", "0.5.9"),
            f"{SITE}/sglang-0.5.9.dist-info/direct_url.json": url,
            "/sgl-workspace/sglang/python/sglang.egg-info/PKG-INFO": "Name: sglang\nVersion: 0.5.9",
        }
    )
    assert (deployment["engine"], versions(deployment, "sglang")) == ("sglang", ["0.5.9"])


def test_record_that_cannot_be_read_is_a_package_of_unknown_version(scan):
    deployment = scan({f"{SITE}/litellm.egg-info/PKG-INFO": ""})
    assert (versions(deployment, "litellm"), verdict(deployment, "PYSEC-2026-2")) == (
        [None],
        "unknown",
    )


def test_engine_with_a_placeholder_version_is_unknown(scan):
    assert versions(scan(package("sglang", "0.0.0.dev0")), "sglang") == [None]


def test_namesakes_on_pypi_are_not_the_servers(scan):
    deployment = scan(package("triton", "3.6.0") | package("ollama", "0.1.0"))
    assert deployment["engine"] is None
    assert {f["component"] for f in deployment["findings"]} == {"cpython"}


def test_malicious_release_leads_even_as_a_library(scan):
    deployment = scan(package("litellm", "1.82.8") | package("sglang", "0.5.9"))
    [finding] = [f for f in deployment["findings"] if f["malicious"]]
    assert (verdict(deployment, "PYSEC-2026-2"), finding["leads"]) == ("exposed", True)
