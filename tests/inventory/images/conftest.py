"""Retries pause only briefly."""

import pytest

from inferward import net


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(net, "FIRST_PAUSE", 0.001)
