"""Root file systems, and virtual and conda environments."""

import json
import os
import platform
import subprocess
import sys
import tarfile
from io import BytesIO

import pytest

from tests.support.command import inferward, scan_one, scan_report, versions
from tests.support.images import SITE, package, python, vllm
from tests.support.layers import tar_of
from tests.support.processes import scan_process
from tests.support.programs import conda_environment
from tests.support.saved_images import opened


def unpack(folder, files):
    with tarfile.open(fileobj=BytesIO(tar_of(files))) as archive:
        archive.extraction_filter = lambda member, path: member
        archive.extractall(folder)
    return folder


def test_a_root_file_system_is_read_with_its_own_paths(tmp_path):
    found = scan_one(unpack(tmp_path, python() | vllm("0.31.0")))
    assert (versions(found, "vllm"), versions(found, "cpython")) == (["0.31.0"], ["3.12.3"])
    assert found["components"][0]["evidence"][0]["path"].startswith(SITE)


def test_a_roots_links_do_not_leave_it(tmp_path):
    outside = unpack(tmp_path / "outside", {"secret": "host", **package("host", "1", "")})
    root = unpack(tmp_path / "root", {f"{outside}/secret": "own", "/etc/hostname": ""})
    (root / "absolute").symlink_to(outside / "secret")
    (root / "relative").symlink_to("../outside/secret")
    (root / "site-packages").symlink_to(outside)
    (root / "loop").symlink_to("loop")
    os.mkfifo(root / "etc/METADATA")
    with opened(root) as image:
        files = image.files
        read = [
            files.content(path) for path in ("/absolute", "/relative", "/loop", "/etc/METADATA")
        ]
        assert read == [b"own", None, None, None]
        assert files.find(".*-info") == []


@pytest.fixture
def environment(tmp_path):
    folder = tmp_path / "env"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    return folder, next(folder.glob("lib/python3*/site-packages"))


def test_a_virtual_environment_gives_its_packages_and_its_interpreter(environment):
    folder, site = environment
    unpack(folder, vllm("0.31.0", site.relative_to(folder), "bin", folder / "bin/python"))
    found = scan_one(folder, "--", "vllm", "serve", "/model")
    assert versions(found, "vllm", serving=True) == ["0.31.0"]
    assert versions(found, "cpython", serving=True) == [platform.python_version()]
    assert versions(found, "pip") == []


@pytest.mark.parametrize("linked", ["six-1.0.dist-info/METADATA", "six-1.0.dist-info", ".", ".."])
def test_an_environments_links_into_a_cache_are_followed(environment, tmp_path, linked):
    folder, site = environment
    link = (unpack(site, package("six", "1.0", "")) / linked).resolve()
    (tmp_path / "cache").mkdir()
    link.symlink_to(link.rename(tmp_path / "cache" / link.name))
    assert versions(scan_one(folder), "six") == ["1.0"]


def test_a_package_whose_link_leads_nowhere_is_reported_as_unseen(environment, tmp_path):
    folder, site = environment
    (site / "vllm-0.31.0.dist-info").symlink_to(tmp_path / "left-behind")
    assert any("may hold more" in warning for warning in scan_report(folder)["warnings"])


@pytest.mark.parametrize(("shares", "expected"), [("true", ["0.31.0"]), ("false", [])])
def test_an_environment_that_shares_the_systems_packages_shows_them(tmp_path, shares, expected):
    base = unpack(tmp_path / "usr", python(prefix="") | vllm(site=SITE.removeprefix("/usr")))
    settings = f"home = {base}/bin\ninclude-system-site-packages = {shares}\nversion = 3.12.3\n"
    own = {"pyvenv.cfg": settings, **package("six", "1.0", "/lib/python3.12/site-packages")}
    assert versions(scan_one(unpack(tmp_path / "env", own)), "vllm") == expected


def test_a_conda_environment_is_read():
    assert versions(scan_one(conda_environment("llama-7880")), "llama.cpp") == ["b7880"]


@pytest.mark.parametrize(
    ("closed", "is_unseen"),
    [("opt/app", True), ("opt/app/llama-server", True), ("etc/shadow", False)],
)
def test_what_may_not_be_read_is_reported_where_it_could_matter(tmp_path, closed, is_unseen):
    unpack(tmp_path, {"opt/app/llama-server": "binary", "etc/shadow": "", **vllm("0.31.0")})
    (tmp_path / closed).chmod(0)
    try:
        report = json.loads(scan_process(tmp_path, heed_permissions=True).out)
    finally:
        (tmp_path / closed).chmod(0o700)
    assert versions(report["deployments"][0], "vllm") == ["0.31.0"]
    assert any(f"the content of /{closed}" in line for line in report["warnings"]) == is_unseen


def test_a_folder_that_may_not_be_entered_is_refused(tmp_path):
    (tmp_path / "root").mkdir(0)
    line = scan_process(tmp_path / "root", heed_permissions=True).error_line
    (tmp_path / "root").rmdir()
    assert "Permission denied" in line


@pytest.mark.parametrize("files", [{}, {"notes.txt": ""}])
def test_a_folder_that_is_no_image_is_refused(tmp_path, files):
    assert "it is no image" in inferward("scan", unpack(tmp_path, files)).error_line


def test_a_checkout_is_not_taken_for_the_image_of_the_same_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    unpack(tmp_path / "vllm", vllm("0.31.0"))
    assert versions(scan_one("vllm:dev"), "vllm") == [None]
