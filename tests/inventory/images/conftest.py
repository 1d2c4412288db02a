"""These tests run hundreds of scans, and none is about the catalogue, so it is loaded once."""

from functools import cache

import pytest

from inferward import net
from inferward.scanning import scan

_load_once = cache(scan.load_catalogue)


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(scan, "load_catalogue", _load_once)
    monkeypatch.setattr(net, "FIRST_PAUSE", 0.001)
