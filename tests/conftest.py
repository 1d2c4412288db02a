"""No test sees the user's settings, reaches the user's engine, or connects beyond loopback."""

import ipaddress
import os
import socket

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

_USERS_OWN = ("INFERWARD_", "DOCKER_", "CONTAINER_", "REGISTRY_", "HF_", "XDG_")
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(_USERS_OWN) or name.upper() in _PROXIES:
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("COLUMNS", "120")
    monkeypatch.setenv("INFERWARD_HOME", str(home / "inferward"))
    monkeypatch.setenv("INFERWARD_OFFLINE", "1")
    monkeypatch.setenv("DOCKER_HOST", f"unix://{home}/absent.sock")

    real_lookup = socket.getaddrinfo

    def loopback_only(host, *arguments, **options):
        assert host == "localhost" or ipaddress.ip_address(host).is_loopback, f"contacted {host}"
        return real_lookup(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
