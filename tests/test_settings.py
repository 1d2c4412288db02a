"""Settings from the environment."""

import os
from pathlib import Path

import pytest

from inferward.domain.errors import BadInputError
from inferward.settings import Settings


@pytest.mark.parametrize(
    ("value", "offline"), [("1", True), (" True ", True), ("on", True), ("0", False), ("", False)]
)
def test_offline_is_a_switch(monkeypatch, value, offline):
    monkeypatch.setenv("INFERWARD_OFFLINE", value)
    assert Settings.from_environment().offline is offline


def test_a_mistyped_switch_does_not_mean_online(monkeypatch):
    monkeypatch.setenv("INFERWARD_OFFLINE", "ture")
    with pytest.raises(BadInputError, match="INFERWARD_OFFLINE is 'ture'"):
        Settings.from_environment()


def test_hosts_are_parted_by_commas_or_spaces(monkeypatch):
    monkeypatch.setenv("INFERWARD_ALLOWED_HOSTS", "A.example, b.example:5000 c.example,")
    found = Settings.from_environment()
    assert found.allowed_hosts == {"a.example", "b.example:5000", "c.example"}
    assert found.plain_http_hosts == set()


def test_paths_may_start_with_a_tilde(monkeypatch):
    monkeypatch.setenv("INFERWARD_HOME", "~/state")
    monkeypatch.setenv("INFERWARD_CA_FILE", "~no-such-user/ca.pem")
    monkeypatch.setenv("INFERWARD_RULES", os.pathsep.join(["~/rules", "", "/more"]))
    found = Settings.from_environment()
    assert found.cache == Path.home() / "state/cache"
    assert found.ca_file == Path("~no-such-user/ca.pem")
    assert found.rule_folders == (Path.home() / "rules", Path("/more"))


def test_the_cache_is_in_the_users_folder_by_default(monkeypatch):
    monkeypatch.delenv("INFERWARD_HOME")
    cache = Settings.from_environment().cache
    assert (cache.name, cache.is_relative_to(Path.home())) == ("inferward", True)
