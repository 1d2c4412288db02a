"""The outside programs that tests use. `scripts/install-test-programs` puts them in place."""

import os
import shutil
from pathlib import Path

import pytest

TOOLS = Path(os.environ.get("INFERWARD_TEST_TOOLS") or Path(__file__).parents[2] / ".tools")


def lacking(what):
    reason = f"{what} is not installed; see scripts/install-test-programs"
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(name):
    return shutil.which(name) or lacking(name)


def conda_environment(name):
    """Such as `llama-7880`, `ollama` or `peers`."""
    return TOOLS / name if (TOOLS / name / "conda-meta").is_dir() else lacking(name)
