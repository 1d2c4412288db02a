"""Whiteouts and links, within and across layers."""

from itertools import permutations

import pytest

from inferward.domain.missing import Missing
from inferward.inventory.images.readers import Reader
from tests.support.command import scan_one, versions
from tests.support.images import SITE, package, vllm, vllm_image
from tests.support.layers import FOLDER, Hardlink, Symlink, filesystem_of

OPAQUE = ".wh..wh..opq"
TEXT = Reader("text", 1, "wanted", lambda content: {"text": content.decode()}, 10)

MERGES = {
    "a later file wins": ([{"a": "1"}, {"a": "2"}], {"/a": "2"}),
    "the last of one layer wins": ([[("a", "1"), ("a", "2")]], {"/a": "2"}),
    "folders merge": ([{"d/a": "1"}, {"d": FOLDER, "d/b": "2"}], {"/d/a": "1", "/d/b": "2"}),
    "a file replaces a folder": ([{"d/a": "1"}, {"d": "2"}], {"/d": "2"}),
    "a folder replaces a file": ([{"d": "1"}, {"d/a": "2"}], {"/d/a": "2"}),
    "a whiteout hides a file": ([{"a": "1", "ab": "2"}, {".wh.a": ""}], {"/ab": "2"}),
    "a whiteout hides a folder": ([{"d/e/a": "1"}, {".wh.d": ""}], {}),
    "a hidden folder comes back empty": (
        [{"d/a": "1"}, {".wh.d": ""}, {"d/b": "2"}],
        {"/d/b": "2"},
    ),
    "a whiteout spares its own layer": ([{"a": "1"}, {"a": "2", ".wh.a": ""}], {"/a": "2"}),
    "a whiteout of a link spares its target": (
        [{"d/a": "1", "l": Symlink("d")}, {".wh.l": ""}],
        {"/d/a": "1"},
    ),
    "opaque in a new folder": (
        [{"a": "1"}, {"new": FOLDER, f"new/{OPAQUE}": "", "new/b": "2"}],
        {"/a": "1", "/new/b": "2"},
    ),
    "opaque at the root": ([{"d/a": "1"}, {OPAQUE: "", "b": "2"}], {"/b": "2"}),
    "opaque in a folder that replaces a link": (
        [{"d/a": "1", "l": Symlink("d")}, {f"l/{OPAQUE}": "", "l": FOLDER, "l/b": "2"}],
        {"/d/a": "1", "/l/b": "2"},
    ),
    "whiteouts do not follow a link": (
        [{"d/a": "1", "l": Symlink("d")}, {f"l/{OPAQUE}": "", "l/.wh.a": ""}],
        {"/d/a": "1"},
    ),
    "odd whiteouts hide nothing": (
        [{"d/a": "1"}, {f"d/{name}": "" for name in (".wh.", ".wh..", ".wh...", ".wh..wh.aufs")}],
        {"/d/a": "1"},
    ),
    "names that only resemble whiteouts": (
        [{"a": "1"}, {"x.wh.a": "2", ".wha": "3"}],
        {"/a": "1", "/x.wh.a": "2", "/.wha": "3"},
    ),
    "dots cannot leave the root": (
        [{"../../a": "1", "./d/../b": "2", "d//c": "3"}],
        {"/a": "1", "/b": "2", "/d/c": "3"},
    ),
    "a file is written through a link": (
        [{"usr/lib": FOLDER, "lib": Symlink("usr/lib")}, {"lib/a": "1"}],
        {"/usr/lib/a": "1"},
    ),
    "a link that moves in mid-layer": (
        [[("l", Symlink("d")), ("l/a", "1"), ("l", Symlink("e")), ("l/b", "2")]],
        {"/d/a": "1", "/e/b": "2"},
    ),
    "a hard link outlives its target": (
        [{"a": "1", "b": Hardlink("a")}, {".wh.a": ""}],
        {"/b": "1"},
    ),
    "a hard link keeps the old content": (
        [{"a": "1"}, {"b": Hardlink("a")}, {"a": "2"}],
        {"/a": "2", "/b": "1"},
    ),
    "an entry under a loop is dropped": ([{"l": Symlink("l"), "l/a": "1", "b": "2"}], {"/b": "2"}),
}


def regular_files(files):
    paths = [p for p in files.find(".*") if files.is_file(p) and files.link_target(p) is None]
    return {path: files.content(path).decode() for path in paths}


@pytest.mark.parametrize("case", MERGES)
def test_layers_merge(case):
    layers, expected = MERGES[case]
    assert regular_files(filesystem_of(*layers)) == expected


def test_an_opaque_whiteout_hides_only_lower_layers_wherever_it_stands():
    lower = {"d/old": "1", "d/e/old": "1", "beside": "1"}
    for upper in permutations([("d", FOLDER), (f"d/{OPAQUE}", ""), ("d/a", "2"), ("d/e/b", "2")]):
        found = regular_files(filesystem_of(lower, list(upper)))
        assert found == {"/beside": "1", "/d/a": "2", "/d/e/b": "2"}


@pytest.mark.parametrize(
    ("path", "real"),
    [
        ("/d/relative", "/d/e/a"),
        ("/absolute/a", "/d/e/a"),
        ("/absolute/../relative", "/d/e/a"),
        ("/climbing", "/d/e/a"),
        ("/host", None),
        ("/ping", None),
        ("/d/e/a/below", None),
        ("/chain40", "/d/e/a"),
        ("/chain41", None),
    ],
)
def test_links_resolve_inside_the_image_as_linux_resolves_them(path, real):
    links = {"d/relative": "e/a", "absolute": "/d/e", "climbing": "../../../d/e/a"}
    links |= {"host": "/etc/passwd", "ping": "pong", "pong": "ping", "chain1": "d/e/a"}
    links |= {f"chain{n + 1}": f"chain{n}" for n in range(1, 41)}
    files = filesystem_of({"d/e/a": "1", **{name: Symlink(to) for name, to in links.items()}})
    assert files.real_path(path) == real


@pytest.mark.parametrize("link", [Symlink("/store/abc"), Hardlink("/store/abc")])
def test_facts_come_through_a_link_to_another_name_in_another_layer(link):
    files = filesystem_of({"store/abc": "found"}, {"d/wanted": link}, readers=[TEXT])
    assert files.facts(TEXT) == {"/d/wanted": {"text": "found"}}
    assert files.evidence("/d/wanted").layer == files.digests[0]


@pytest.mark.parametrize("content", [Hardlink("absent"), "x" * (2 << 20)], ids=["no target", "big"])
def test_a_file_that_cannot_be_read_is_there_but_unknown(content):
    files = filesystem_of({"wanted": content}, readers=[TEXT])
    assert files.facts(TEXT) == {"/wanted": None}
    assert isinstance(files.content("/wanted"), Missing)


def test_a_scan_lists_what_a_container_would_see(tmp_path):
    fresh = {f"{SITE}/{OPAQUE}": "", **vllm("0.32.0"), f"{SITE}/.wh.": ""}
    new_folder = {f"/opt/site-packages/{OPAQUE}": "", **package("kept", "2", "/opt/site-packages")}
    found = scan_one(vllm_image(tmp_path, "0.29.0", package("gone", "1"), fresh, new_folder))
    assert [versions(found, name) for name in ("vllm", "gone", "kept")] == [["0.32.0"], [], ["2"]]
