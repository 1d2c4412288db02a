"""The launch decides which of several copies serves."""

import pytest

from tests.support.command import scan_one, verdict, versions
from tests.support.images import SITE, package, python, vllm, write_layout
from tests.support.layers import Symlink

SHM = "GHSA-6757-hggm-hp2w"
RISKY = "m --mm-processor-cache-type shm --enable-scale-out"
VENV_SITE = "/venv/lib/python3.10/site-packages"
VENV = {
    **python("3.10.4", "/opt/py"),
    "/venv/pyvenv.cfg": "home = /opt/py/bin\ninclude-system-site-packages = false\n",
    "/venv/bin/python3": Symlink("/opt/py/bin/python3"),
    "/venv/bin/activate": "",
    **vllm("0.31.0", VENV_SITE, "/venv/bin", "/venv/bin/python3"),
}
CHECKOUT = {"/src/vllm/__init__.py": "", "/src/vllm/_version.py": "__version__ = '0.30.0'"}
MODULE = "python3 -m vllm.entrypoints.openai.api_server --model"


@pytest.fixture
def launch(tmp_path):
    def scan(script, *layers):
        options = {"Entrypoint": ["sh", "-c"]}
        image = write_layout(tmp_path, python(), vllm("0.32.0"), VENV, CHECKOUT, *layers, **options)
        return scan_one(image, *(("--", f"{script} {RISKY}") if script else ()))

    return scan


@pytest.mark.parametrize(
    ("script", "engine", "interpreter", "expected"),
    [
        ("vllm serve", "0.32.0", "3.12.3", "not_exposed"),
        ("/venv/bin/vllm serve", "0.31.0", "3.10.4", "exposed"),
        ("PATH=/venv/bin:$PATH; vllm serve", "0.31.0", "3.10.4", "exposed"),
        (f". /venv/bin/activate && {MODULE}", "0.31.0", "3.10.4", "exposed"),
        (f"PYTHONPATH={VENV_SITE} vllm serve", "0.31.0", "3.12.3", "exposed"),
        (f"cd /src; {MODULE}", "0.30.0", "3.12.3", "exposed"),
        ("cd /src; vllm serve", "0.32.0", "3.12.3", "not_exposed"),
    ],
)
def test_copy_on_the_interpreters_import_path_serves(launch, script, engine, interpreter, expected):
    deployment = launch(script)
    assert versions(deployment, "vllm", serving=True) == [engine]
    assert versions(deployment, "cpython", serving=True) == [interpreter]
    assert verdict(deployment, SHM) == expected


@pytest.mark.parametrize(
    "script", [None, "conda run -n x vllm serve", "conda activate x; vllm serve"]
)
def test_no_copy_is_ruled_out_where_the_choice_is_not_followed(launch, script):
    deployment = launch(script)
    assert sorted(versions(deployment, "vllm", serving=True)) == ["0.31.0", "0.32.0"]
    assert verdict(deployment, SHM) == "unknown"


def test_users_own_copy_may_come_first(launch):
    own = vllm("0.29.0", "/home/app/.local/lib/python3.12/site-packages", "/home/app/.local/bin")
    assert verdict(launch("vllm serve", own), SHM) == "unknown"


@pytest.mark.parametrize(
    ("script", "layer"),
    [
        ("vllm serve", {f"{SITE}/a.pth": f"import sys; sys.path.insert(0, '{VENV_SITE}')"}),
        ("vllm serve", {f"{SITE}/sitecustomize.py": ""}),
        ("vllm serve", {f"{SITE}/too-large.pth": "#" * (1 << 17)}),
        ("PYTHONPATH=/app vllm serve", {"/app/vllm": Symlink(f"{VENV_SITE}/vllm")}),
        ("PYTHONPATH=/app /venv/bin/vllm serve", package("vllm", "0.32.0", "/app")),
    ],
)
def test_older_copy_that_may_win_is_not_ruled_out(launch, script, layer):
    assert verdict(launch(script, layer), SHM) == "unknown"


def test_path_file_extends_the_import_path(launch):
    layer = package("torch", "2.5.0", "/extra") | {f"{SITE}/extra.pth": "/extra\n"}
    assert versions(launch("vllm serve", layer), "torch", serving=True) == ["2.5.0"]
    assert versions(launch("/venv/bin/vllm serve", layer), "torch", serving=True) == []


def test_engine_that_the_image_lacks_is_unknown(tmp_path):
    image = write_layout(tmp_path, python())
    deployment = scan_one(image, "--", "sh", "-c", f"pip install vllm && vllm serve {RISKY}")
    assert (deployment["engine"], versions(deployment, "vllm")) == ("vllm", [None])
    assert verdict(deployment, SHM) == "unknown"
