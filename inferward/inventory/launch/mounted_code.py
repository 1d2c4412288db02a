"""Volumes that may put other code in the place of the image's."""

import posixpath
import re
from collections.abc import Iterator

from inferward.domain.missing import Missing
from inferward.inventory.launch.installs import OTHER_PACKAGES
from inferward.inventory.launch.mounted import Mounted
from inferward.inventory.launch.shell.state import State

#: Python runs these as it starts, and the record tells the version.
_STEERS_IMPORTS = re.compile(r".*\.pth|(site|user)customize(\.py)?")
#: Tuning tables and templates are mounted into an engine's package, and are no code.
_DATA = re.compile(r"\.(json|jinja|ya?ml|txt)$|/(fused_moe|quantization/utils|ops)/configs$")
_HOME = re.compile(r"/(root|home(/[^/]+)?)(/\.local(/lib(/.*)?)?)?")
#: The machine's GPU driver is mounted onto PATH and LD_LIBRARY_PATH.
_DRIVER = re.compile(r"/(nvidia|cuda|rocm|amdgpu|[aA]scend|habanalabs|wsl)\b")


def mounted_over(path: str, settle: str = "build it into the image") -> Missing:
    return Missing(f"the code that a volume may put at {path}", settle)


def program_mounts(name: str, folders: list[str], files: Mounted) -> Iterator[Missing]:
    """`folders` are those of PATH that are searched for it."""
    for folder in folders:
        if not _DRIVER.search(folder) and files.may_be_mounted(f"{folder}/{name}"):
            yield mounted_over(f"{folder}/{name}")


def import_mounts(folder: str, engine: str, files: Mounted) -> Iterator[Missing]:
    """For a folder that comes before the interpreter's own on the import path."""
    package = posixpath.join(folder, engine)
    if files.may_be_mounted(f"{package}/__init__.py") or files.may_be_mounted(f"{package}.py"):
        yield mounted_over(package, "start the server from another folder")


def package_mounts(engine: str, files: Mounted) -> Iterator[tuple[str, Missing]]:
    """What may be replaced (`*` for the engine too), and why."""
    own = [f for f in files.find(engine) if files.image.is_file(f"{f}/__init__.py")]
    for folder in own:
        inside = [target for target in files.mounts_in(folder) if not _DATA.search(target)]
        if inside or files.volume_at(folder):
            yield "*", mounted_over(next(iter(inside), folder))
    for site in files.find(r"(site|dist)-packages"):
        if files.volume_at(site):
            yield "*", mounted_over(site)
        for target in files.mounts_in(site):
            name = target.removeprefix(f"{files.image.real_path(site)}/").partition("/")[0]
            if _STEERS_IMPORTS.fullmatch(name) or (name == engine and not _DATA.search(target)):
                yield "*", mounted_over(target)
            elif name != engine:
                yield OTHER_PACKAGES, mounted_over(target)


def user_site_mounts(state: State, files: Mounted) -> Iterator[Missing]:
    """What `pip install --user` leaves on a volume comes before the image's packages."""
    home = state.value("HOME")
    if home and not home.missing:
        sites = [f"{home.text}/.local/lib"]
    else:
        sites = [f"{m[0]}/.local/lib" for t in files.volumes if (m := _HOME.fullmatch(t))]
        sites = [re.sub(r"/\.local/.*", "/.local/lib", site) for site in sites]
    for site in sites:
        if files.may_be_mounted(site) or files.mounts_in(site):
            yield mounted_over(site, "set PYTHONNOUSERSITE=1, or mount only the cache folder")


def library_mounts(state: State, files: Mounted) -> Iterator[Missing]:
    """llama.cpp's code is in libraries, beside its program or on LD_LIBRARY_PATH."""
    search = state.value("LD_LIBRARY_PATH")
    folders = [f for f in (search.text.split(":") if search else ()) if f.startswith("/")]
    for folder in folders:
        if not _DRIVER.search(folder) and files.may_be_mounted(f"{folder}/libllama.so"):
            yield mounted_over(folder)
    for target in files.volumes:
        if re.match(r"lib(llama|ggml|mtmd)", posixpath.basename(target)):
            yield mounted_over(target)
