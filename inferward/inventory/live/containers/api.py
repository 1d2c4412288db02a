"""Questions to a Docker or Podman engine. Each is a GET or a HEAD."""

import base64
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from typing import IO, TYPE_CHECKING, Any, cast
from urllib.parse import quote

from inferward.domain.errors import OutOfReachError
from inferward.inventory.images.engine import Engine, NotFoundError, engine_errors

if TYPE_CHECKING:
    from requests import Response

#: An engine compares every file of a container to list its changes.
_SLOW_TIMEOUT, _TIMEOUT = 300, 30
_ANY_VERSION = "1.41"
#: Bits of Go's `fs.FileMode`.
_FOLDER, _LINK, _ANY_TYPE = 1 << 31, 1 << 27, 0x8F280000


@dataclass(frozen=True)
class FileState:
    is_file: bool
    is_folder: bool
    #: Absolute, with all links on the way resolved.
    link_target: str | None
    size: int
    modified: float


@dataclass(frozen=True)
class Container:
    """Enough to ask about one later, over a new connection."""

    engine: Engine
    id: str
    #: When it was started, if it still runs.
    running_since: float | None

    def is_after_start(self, time: float) -> bool:
        return self.running_since is not None and time > self.running_since


def timestamp(written: str) -> float:
    return datetime.fromisoformat(written).timestamp()


class Api:
    def __init__(self, engine: Engine) -> None:
        # Without a version, the `docker` package asks for one by a route that is slow in Podman.
        self._client = replace(engine, api_version=engine.api_version or _ANY_VERSION).connect()
        self._version = engine.api_version

    def greet(self) -> tuple[str, bool]:
        """The version of its API, and whether it is Podman."""
        with self._reply("GET", "_ping", {}) as reply:
            self._version = reply.headers.get("Api-Version", "")
            if not re.fullmatch(r"\d+\.\d+", self._version):
                raise _garbled()
            return self._version, "Libpod-Api-Version" in reply.headers

    def close(self) -> None:
        self._client.close()

    def document(self, route: str, **query: str) -> Any:
        with self._reply("GET", route, query) as reply:
            try:
                return json.loads(reply.content)
            except (ValueError, RecursionError):
                raise _garbled() from None

    def about(self, container: str, subject: str, *, podmans_own: bool = False) -> Any:
        route = f"containers/{quote(container, safe='')}/{subject}"
        return self.document(f"libpod/{route}" if podmans_own else route)

    def file_state(self, container: Container, path: str) -> FileState | None:
        try:
            with self._reply("HEAD", f"containers/{container.id}/archive", {"path": path}) as reply:
                header = reply.headers.get("X-Docker-Container-Path-Stat", "")
        except NotFoundError:
            return None
        try:
            state = json.loads(base64.b64decode(header, altchars=b"-_"))
            mode = state["mode"]
            return FileState(
                is_file=not mode & _ANY_TYPE,
                is_folder=bool(mode & _FOLDER),
                link_target=str(state["linkTarget"]) if mode & _LINK else None,
                size=int(state["size"]),
                modified=timestamp(state["mtime"]),
            )
        except (ValueError, TypeError, KeyError):
            raise _garbled() from None

    @contextmanager
    def archive(self, container: Container, path: str) -> Iterator[IO[bytes]]:
        """A tar stream of the file, or of the folder with all that is in it or mounted there."""
        with self._reply("GET", f"containers/{container.id}/archive", {"path": path}) as reply:
            reply.raw.decode_content = True
            yield cast("IO[bytes]", reply.raw)

    @contextmanager
    def _reply(self, method: str, route: str, query: dict[str, str]) -> Iterator["Response"]:
        # Podman's own routes answer in the form of the Podman version that is asked for.
        version = "4.0.0" if route.startswith("libpod/") else self._version
        url = self._client.base_url + (f"/v{version}/{route}" if version else f"/{route}")
        timeout = _SLOW_TIMEOUT if route.endswith("/changes") else _TIMEOUT
        options: dict[str, Any] = {"stream": True, "timeout": timeout, "allow_redirects": False}
        with engine_errors(), self._client.request(method, url, query, **options) as reply:
            if reply.status_code == 404:
                raise NotFoundError("the container engine has no such container or file")
            if reply.status_code != 200:
                raise OutOfReachError(f"the container engine answered {_complaint(reply)}")
            yield reply


def _complaint(reply: "Response") -> str:
    try:
        cause = f": {' '.join(json.loads(reply.content)['message'].split())[:200]}"
    except (ValueError, TypeError, KeyError, AttributeError):
        cause = ""
    return f"with status {reply.status_code}{cause}"


def _garbled() -> OutOfReachError:
    return OutOfReachError("the reply is not that of a Docker or Podman engine; check DOCKER_HOST")
