"""A launch that needed files from a layer is not read twice."""

import pytest

from inferward.inventory.images.blobs import Blobs
from tests.support.command import scan_one
from tests.support.images import vllm_image


@pytest.fixture
def layers_read(monkeypatch):
    read, real = [], Blobs.scan

    def scan(self, layers, request, progress):
        read.extend(layer.digest for layer in layers)
        return real(self, layers, request, progress)

    monkeypatch.setattr(Blobs, "scan", scan)
    return read


def test_only_a_new_launch_reads_again_and_only_the_owning_layer(tmp_path, layers_read):
    files = {"/entry": '#!/bin/sh\nexec vllm serve "$@" $MORE'}
    image = vllm_image(tmp_path, "0.31.0", files, Entrypoint=["/entry"])
    cold = scan_one(image, "--", "a")
    assert len(layers_read) == 3
    assert scan_one(image, "--", "a") == cold
    assert len(layers_read) == 3
    assert scan_one(image, "--", "b")["launch"]["flags"] == {"model": "b"}
    assert len(layers_read) == 4


def test_plain_launch_reads_nothing_from_a_warm_cache(tmp_path, layers_read):
    image = vllm_image(tmp_path)
    scan_one(image, "--", "a")
    layers_read.clear()
    assert scan_one(image, "--", "b")["launch"]["flags"] == {"model": "b"}
    assert layers_read == []
