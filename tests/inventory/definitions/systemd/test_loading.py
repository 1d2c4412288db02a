"""Which files are units, and how drop-ins, templates and `systemctl cat` make them up."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inferward.inventory.definitions import systemd
from inferward.inventory.definitions.definition import Definition
from tests.support.units import (
    command_of,
    only_workload,
    read_piped,
    read_units,
    variables_of,
    write_files,
)

UNIT = "[Service]\nExecStart=a\n"
RESTART = "[Service]\nExecStart=\nExecStart=b\n"


def setting(assignments):
    return f"[Service]\nEnvironment={assignments}\n"


@pytest.mark.parametrize(
    ("text", "is_unit"),
    [
        (UNIT, True),
        (f"# Mine\n\n{{{{ managed | comment }}}}\n[Unit]\n{UNIT}", True),
        ("[Container]\nImage=a", True),
        (f"Save this:\n\n{UNIT}", False),
        (f"#!/bin/sh\ncat > a <<END\n{UNIT}END", False),
        (f"content: |\n  {UNIT}", False),
        ("[Timer]\nOnCalendar=daily", False),
    ],
)
def test_a_unit_is_recognised_by_its_content(text, is_unit):
    assert systemd.recognises(Definition("file", text)) is is_unit


def test_drop_ins_apply_in_the_order_of_their_names_and_are_no_units(tmp_path):
    files = {
        "llm-a.service": UNIT,
        "llm-a.service.d/20.conf": RESTART + setting("A=20"),
        "llm-a.service.d/30.conf.off": "ignored",
        "llm-.service.d/10.conf": setting("A=10 B=10"),
        "llm-.service.d/20.conf": setting("HIDDEN=1"),
        "service.d/15.conf": setting("B=15"),
    }
    workload = only_workload(read_units(tmp_path, files))
    assert (command_of(workload), variables_of(workload)) == (["b"], {"A": "20", "B": "15"})
    assert str(workload.places["command"]).endswith("llm-a.service.d/20.conf:3")


@pytest.mark.parametrize(
    "scanned", ["usr/lib/systemd/system/a.service", "etc/systemd/system/a.service.d/1.conf"]
)
def test_an_installed_unit_and_its_drop_ins_find_each_other(tmp_path, scanned):
    files = {
        "usr/lib/systemd/system/a.service": UNIT,
        "etc/systemd/system/a.service.d/1.conf": RESTART,
    }
    assert command_of(only_workload(read_units(tmp_path, files, only=scanned))) == ["b"]


def test_a_unit_in_etc_takes_the_place_of_a_packaged_one(tmp_path):
    files = {"lib/systemd/system/a.service": UNIT, "etc/systemd/system/a.service": RESTART}
    assert command_of(only_workload(read_units(tmp_path, files))) == ["b"]


def test_a_drop_in_that_starts_something_is_reported_where_its_unit_is_absent(tmp_path):
    found = read_units(tmp_path, {"a.service.d/1.conf": RESTART, "b.service.d/1.conf": setting("")})
    [skipped] = found.skipped
    assert found.workloads == []
    assert "drop-in for a.service" in skipped.reason


def test_a_drop_in_that_cannot_be_read_keeps_the_unit_from_passing(tmp_path):
    (tmp_path / "a.service.d").mkdir()
    (tmp_path / "a.service.d/1.conf").symlink_to("gone")
    found = read_units(tmp_path, {"a.service": UNIT, "b.service": UNIT})
    assert [each.name for each in found.workloads] == ["b"]
    assert "1.conf cannot be read" in found.skipped[0].reason


def test_a_template_is_listed_as_itself_until_an_instance_is_enabled(tmp_path):
    files = {
        "llm@.service": "[Service]\nExecStart=a %i %I %p\n",
        "llm@.service.d/1.conf": setting("A=all"),
        "llm@x.service.d/2.conf": setting("A=x"),
    }

    def listed():
        workloads = read_units(tmp_path, files).workloads
        return {each.name: (*command_of(each)[1:], variables_of(each)["A"]) for each in workloads}

    set_up = {"llm@x": ("x", "x", "llm", "x")}
    assert listed() == set_up | {"llm@": ("%i?", "%I?", "llm", "all")}
    (tmp_path / "default.target.wants").mkdir()
    (tmp_path / r"default.target.wants/llm@org-m\x2d1.service").symlink_to("../llm@.service")
    assert listed() == set_up | {r"llm@org-m\x2d1": (r"org-m\x2d1", "org/m-1", "llm", "all")}


def test_the_link_that_enables_a_unit_is_no_second_unit(tmp_path):
    write_files(tmp_path, {"a.service": UNIT, "a.service.d/1.conf": RESTART})
    (tmp_path / "default.target.wants").mkdir()
    (tmp_path / "default.target.wants/a.service").symlink_to("../a.service")
    found = read_units(tmp_path, {"default.target.wants/a.service": UNIT, "a.service": UNIT})
    assert command_of(only_workload(found)) == ["b"]


def test_namesakes_in_two_folders_get_ids_of_their_own(tmp_path):
    found = read_units(tmp_path, {"one/a.service": UNIT, "two/a.service": UNIT})
    assert len({each.id for each in found.workloads}) == 2


def test_the_output_of_systemctl_cat_gives_each_unit_with_its_drop_ins():
    found = read_piped(
        f"# /lib/systemd/system/a.service\n{UNIT}\n"
        f"# /etc/systemd/system/a.service.d/override.conf\n{RESTART}\n"
        "# /etc/systemd/system/c.service\n[Service]\nExecStart=c %N\n"
    )
    assert [(w.id, command_of(w), w.origin.place.line) for w in found.workloads] == [
        ("systemd/a.service", ["b"], 8),
        ("systemd/c.service", ["c", "c"], 12),
    ]


def test_a_piped_unit_is_named_by_its_heading_or_not_at_all():
    unit = "[Service]\nExecStart=a %N"
    assert command_of(only_workload(read_piped(f"# /etc/b.service\n{unit}"))) == ["a", "b"]
    assert command_of(only_workload(read_piped(unit))) == ["a", "%N?"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('[Service]\nExecStart=a --api-key "hunter2', "never closed"),
        ("[Service]\nExecStart=-", "names no program"),
        ("[Service]\nExecStart=a \\\n{% if x %}\n --b\n{% endif %}", "render it"),
        ("[Service]\nExecStart=a {% if x %}--b{% endif %}", "render it"),
        (setting("A=hunter2"), "systemctl cat"),
        ("[Container]\nExec=hunter2", "no Image="),
        ("[Container]\nImage=a\nExec=hunter2 \\d", "unknown escape"),
    ],
)
def test_a_broken_unit_is_skipped_without_quoting_it(text, reason):
    [skipped] = read_piped(text).skipped
    assert reason in skipped.reason
    assert "hunter2" not in skipped.reason


_KEYS = "ExecStart ExecStartPre Environment EnvironmentFile User Image Exec Volume Pod PodmanArgs"
_PIECES = [*"\"'\\%$;@-|= \n\0", "${A}", "$A", "%i", "{{ a }}", "a", "sh -c ", "docker run ", "A="]


@given(
    st.sampled_from(["Service", "Container"]),
    st.lists(st.tuples(st.sampled_from(_KEYS.split()), st.lists(st.sampled_from(_PIECES)))),
)
def test_no_text_gives_a_traceback_or_an_empty_answer(section, lines):
    text = "".join(f"{key}={''.join(pieces)}\n" for key, pieces in lines)
    found = read_piped(f"[{section}]\n{text}")
    assert found.workloads or found.skipped or found.warnings
