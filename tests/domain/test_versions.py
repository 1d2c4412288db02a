"""Ranges of versions."""

import pytest

from inferward.domain.versions import Range, parse_version


@pytest.mark.parametrize(
    ("span", "version", "expected"),
    [
        (Range("0.28.0", "0.33.0"), "0.28.0rc1", True),
        (Range("0.28.0", "0.33.0"), "0.28.0.dev1", True),
        (Range("0.28.0", "0.33.0"), "0.27.1", False),
        (Range("0.28.0", "0.33.0"), "0.27.2rc1.dev90+gabcdef0", None),
        (Range("0.28.0", "0.33.0"), "0.26.1.dev90", False),
        (Range("0.28.0", "0.33.0"), "0.33.0rc2.dev45", True),
        (Range("0.28.0", "0.33.0"), "0.33.0+cpu", False),
        (Range(fixed="0.10.1.1"), "0.10.1", True),
        (Range(last_affected="0.29.0"), "0.29.0+cu128", True),
        (Range(last_affected="0.29.0"), "0.29.0.post1", True),
        (Range(last_affected="0.29.0"), "0.30.0", False),
        (Range(last_affected="3.12.*"), "3.12.140", True),
        (Range(last_affected="3.12.*"), "3.13.0a1", False),
        (Range("1.104.0rc1", "1.104.0rc2"), "1.104.0-rc.1", True),
    ],
)
def test_range_holds(span, version, expected):
    assert span.holds("vllm", parse_version("vllm", version)) is expected


@pytest.mark.parametrize(
    ("build", "expected"), [("b5898", False), ("b9999", True), ("b10261", False)]
)
def test_builds_compare_as_numbers(build, expected):
    assert (
        Range("b5899", "b10261").holds("llama.cpp", parse_version("llama.cpp", build)) is expected
    )


def test_release_number_of_llama_cpp_is_no_build():
    assert parse_version("llama.cpp", "0.7.0") is None
