"""Small files on a container's volumes, as the container sees them."""

import posixpath
import re
import tarfile
from contextlib import closing
from dataclasses import dataclass

from inferward.domain.errors import InferwardError
from inferward.domain.missing import Missing
from inferward.inventory.images.limits import MAX_NAMED_FILE
from inferward.inventory.live.containers.api import Api, Container, FileState
from inferward.inventory.live.containers.opener import RESTART
from inferward.inventory.model_config import MODULES

_AGAIN = "scan it again"
#: A scan looks for these unasked, in case they take the place of the image's code or the model's.
_SELDOM_THERE = re.compile(rf"\.py$|/bin/[^/]*$|/{re.escape(MODULES)}$")


@dataclass(frozen=True)
class MountedFiles:
    container: Container
    target: str
    is_podman: bool

    def read(self, path: str) -> bytes | Missing | None:
        file = posixpath.normpath(posixpath.join(self.target, path))
        try:
            with closing(Api(self.container.engine)) as api:
                return self._content(api, file)
        except InferwardError as error:
            # Podman 4.3 cannot show a file that is mounted alone.
            settle = "mount its folder instead" if self.is_podman and not path else _AGAIN
            return Missing(f"the content of {file} ({error})", settle)
        except tarfile.TarError:
            return Missing(f"the content of {file}, which came in a broken archive", _AGAIN)

    def _content(self, api: Api, file: str) -> bytes | Missing | None:
        what, real = f"the content of {file}", file
        named = state = api.file_state(self.container, file)
        if named is None:
            return self._absent(api, file)
        if named.link_target:
            real = named.link_target
            state = api.file_state(self.container, real)
        if state and state.is_folder:
            return None
        if not (state and state.is_file and state.size <= MAX_NAMED_FILE):
            return Missing(what, "make it a plain file of up to 1 MiB")
        if self._is_late(named) or self._is_late(state):
            return Missing(what, RESTART)
        with (
            api.archive(self.container, real) as stream,
            tarfile.open(fileobj=stream, mode="r|") as archive,
        ):
            member = archive.next()
            is_same = member and member.isreg() and member.size == state.size
            if member and is_same and (content := archive.extractfile(member)):
                return content.read()
        return Missing(f"{what}, which changed during the scan", _AGAIN)

    def _absent(self, api: Api, file: str) -> Missing | None:
        what = f"the content of {file}, which the engine does not find"
        folder, state = file, None
        while state is None and folder not in (self.target, "/"):
            folder = posixpath.dirname(folder)
            state = api.file_state(self.container, folder)
        if state is None:
            return Missing(what, "check that the container and its volume are still there")
        if _SELDOM_THERE.search(file):
            return None
        if self._is_late(state):
            return Missing(what, "its folder changed after the container started; restart it")
        # Podman takes a link that leaves its volume for a file that is not there.
        if self.is_podman:
            return Missing(what, "put it on the volume itself, and not behind a link")
        return None

    def _is_late(self, state: FileState) -> bool:
        return self.container.is_after_start(state.modified)
