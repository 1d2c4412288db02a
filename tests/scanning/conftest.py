import pytest

from tests.support.chat_deployment import deployment, write_manifests
from tests.support.command import scan_one
from tests.support.images import vllm_image
from tests.support.registries import real_registry


@pytest.fixture(scope="package")
def registry(tmp_path_factory):
    """Its `host:port`, and the folder that holds its log."""
    folder = tmp_path_factory.mktemp("registry")
    with real_registry(folder, folder / "storage") as place:
        yield place, folder


@pytest.fixture
def run_in(tmp_path):
    """Scans one Deployment that runs a vLLM image with these further files."""

    def run(*objects, version="0.31.0", files=None, config=None, options=(), **container):
        layers = [files] if files else []
        image = vllm_image(tmp_path / "image", version, *layers, **(config or {}))
        manifest = write_manifests(tmp_path / "chat.yaml", deployment(**container), *objects)
        return scan_one(manifest, "--image", image, *options)

    return run
