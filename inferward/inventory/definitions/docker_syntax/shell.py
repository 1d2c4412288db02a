"""What the shell is given where there is no image to look into."""

from inferward.domain.missing import Missing
from inferward.inventory.images.filesystem import FileSystem


def no_files() -> FileSystem:
    return FileSystem((), lambda *_: Missing("a file", "scan the running container with docker://"))
