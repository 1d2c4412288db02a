"""An image's files as its container sees them, with volumes mounted over them."""

from collections.abc import Iterable, Sequence

from inferward.domain.missing import Missing
from inferward.inventory.images.filesystem import FileSystem
from inferward.inventory.images.readers import Fact, Reader
from inferward.inventory.images.tar import normalised
from inferward.inventory.launch.invocation import Volume
from inferward.inventory.launch.volume_files import EMPTY


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


class Mounted(FileSystem):
    """`find` still lists the image's own paths. What a volume hides has no content or facts."""

    def __init__(self, image: FileSystem, volumes: Sequence[Volume] | None) -> None:
        # The image's tree is shared, since building it takes long.
        vars(self).update(vars(image), content_reads=0, lost_content=False)
        self.image = image
        self.knows_mounts = volumes is not None
        #: By the real paths of their targets.
        self.volumes = {self.image.resolved(each.mount.target): each for each in volumes or ()}
        #: What was asked of the volumes, by path. It may hold secrets.
        self.asked: dict[str, bytes | Missing | None] = {}

    @property
    def layout(self) -> object:
        """All that a launch's reading takes from the volumes, but for what it asks of them."""
        mounts = ((t, v.mount.source, v.files == EMPTY) for t, v in self.volumes.items())
        return self.knows_mounts, sorted(mounts, key=str)

    def volume_at(self, path: str) -> tuple[Volume, str] | None:
        """The volume that holds this path, and the path below its mount."""
        for place in (normalised(path), self.image.resolved(path)) if self.volumes else ():
            if target := max((t for t in self.volumes if is_within(place, t)), key=len, default=""):
                return self.volumes[target], place[len(target) :].lstrip("/")
        return None

    def mounts_in(self, folder: str) -> list[str]:
        """The targets at or below this path, but for those of volumes that start empty."""
        folder = self.image.resolved(folder)
        return [t for t, v in self.volumes.items() if is_within(t, folder) and v.files != EMPTY]

    def may_be_mounted(self, path: str) -> bool:
        """Whether a volume holds, or may hold, a file at this path."""
        return self.volume_at(path) is not None and self.content(path) is not None

    def content(self, path: str) -> bytes | Missing | None:
        if not (held := self.volume_at(path)):
            return super().content(path)
        volume, below = held
        if path not in self.asked:
            self.asked[path] = volume.files.read(below) if volume.files else _unseen(path, volume)
        return self.asked[path]

    def is_file(self, path: str) -> bool:
        if self.volume_at(path):
            return isinstance(self.content(path), bytes)
        return super().is_file(path)

    def is_folder(self, path: str) -> bool:
        if held := self.volume_at(path):
            return not held[1] and self.content(path) is None
        return super().is_folder(path) or bool(self.volumes and self._mounted_names(path))

    def real_path(self, path: str) -> str | None:
        if self.volume_at(path):
            return normalised(path) if self.is_file(path) or self.is_folder(path) else None
        return super().real_path(path)

    def size(self, path: str) -> int | None:
        if not self.volume_at(path):
            return super().size(path)
        content = self.content(path)
        return len(content) if isinstance(content, bytes) else None

    def children(self, path: str) -> list[str]:
        return sorted({*super().children(path), *self._mounted_names(path)})

    def facts(self, reader: Reader, paths: Iterable[str] | None = None) -> dict[str, Fact | None]:
        wanted = list(filter(reader.wants, self.find(reader.files)) if paths is None else paths)
        mounted = {path: self.content(path) for path in wanted if self.volume_at(path)}
        return super().facts(reader, (path for path in wanted if path not in mounted)) | {
            path: reader.read(content) if isinstance(content, bytes) else None
            for path, content in mounted.items()
            if content is not None
        }

    def _mounted_names(self, folder: str) -> set[str]:
        prefix = self.image.resolved(folder).rstrip("/") + "/"
        return {t[len(prefix) :].partition("/")[0] for t in self.volumes if t.startswith(prefix)}


def _unseen(path: str, volume: Volume) -> Missing:
    source = f" from {volume.mount.source}" if volume.mount.source else ""
    return Missing(
        f"the content of {path}, which is mounted{source}",
        "scan a source that shows it, or move its settings to the command",
    )
