"""GET requests to an API server, as plain JSON: retried, paged, and with renewed credentials."""

import json
import re
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from typing import Any, TypeAlias
from urllib.parse import urlencode

import urllib3
from urllib3.exceptions import HTTPError, ProtocolError, ReadTimeoutError

from inferward import net
from inferward.domain.errors import BadInputError, InferwardError, OutOfReachError
from inferward.inventory.definitions.documents import table
from inferward.inventory.live.kubernetes.connection import Connection, connect
from inferward.inventory.live.kubernetes.kubeconfig import Context
from inferward.settings import Settings

Object: TypeAlias = dict[str, Any]

PAGE = 500
#: An API server gives up on a request after 60 seconds, and then says so.
TIMEOUT = urllib3.Timeout(connect=10, read=70)
_ATTEMPTS = 6
RETRIED = frozenset({429, 500, 502, 503, 504})
#: For built-in kinds, a list's own metadata comes before its items.
_CONTINUE = re.compile(rb'\{[^{]*"metadata":\{[^{}]*"continue":"([\w=+/-]+)"')
_WHOLE = "application/json"
_METADATA = f"{_WHOLE};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,{_WHOLE}"


class StatusError(BadInputError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def has_status(error: InferwardError, *statuses: int) -> bool:
    return isinstance(error, StatusError) and error.status in statuses


class Api:
    def __init__(self, context: Context, settings: Settings) -> None:
        self._context, self._settings = context, settings
        self.connection = connect(context, settings)
        self._lock = Lock()
        self._accepted = False

    def close(self) -> None:
        self.connection.pool.clear()

    def get(
        self, path: str, query: Mapping[str, Any] | None = None, accept: str = _WHOLE
    ) -> Object:
        return self._document(self._reply(path, query, accept))

    def _reply(
        self, path: str, query: Mapping[str, Any] | None, accept: str
    ) -> urllib3.BaseHTTPResponse:
        address = f"{path}?{urlencode(query)}" if query else path
        used = self.connection
        reply = self._send(used, address, accept)
        if reply.status == 401 and self._renewed(used):
            reply = self._send(self.connection, address, accept)
        self._accepted = self._accepted or reply.status == 200
        return reply

    def _document(self, reply: urllib3.BaseHTTPResponse) -> Object:
        try:
            document = json.loads(reply.data)
        except (ValueError, RecursionError):
            document = None
        if reply.status != 200:
            raise StatusError(reply.status, self._refusal(reply.status, table(document)))
        if not isinstance(document, dict):
            raise self._no_api_server()
        return document

    def listing(self, path: str, query: Mapping[str, str], metadata: bool) -> list[Object]:
        """One consistent listing. If it expires, it starts again, and at last without pages."""
        accept = _METADATA if metadata else _WHOLE
        for _ in range(2):
            try:
                return self._pages(path, {**query, "limit": str(PAGE)}, accept)
            except StatusError as error:
                if error.status != 410:
                    raise
        return self._pages(path, query, accept)

    def sample(self, path: str, query: Mapping[str, str]) -> list[Object]:
        """No more than one, which shows whether they may be listed."""
        return self._items(self.get(path, {**query, "limit": 1}, _METADATA))

    def _items(self, page: Object) -> list[Object]:
        listed = page.get("items", False)
        if not isinstance(listed, list | None):
            raise self._no_api_server()
        return [_lightened(each) for each in listed or ()]

    def _pages(self, path: str, query: Mapping[str, str], accept: str) -> list[Object]:
        """The server prepares the next page while this one is decoded."""
        found: list[Object] = []
        reply = self._reply(path, query, accept)
        with ThreadPoolExecutor(1) as pool:
            while True:
                early = _CONTINUE.match(reply.data)
                onward = {**query, "continue": early[1].decode()} if early else None
                coming = pool.submit(self._reply, path, onward, accept) if onward else None
                page = self._document(reply)
                found += self._items(page)
                if not (token := table(page.get("metadata")).get("continue")):
                    return found
                if token == query.get("continue"):
                    raise self._no_api_server()
                query = {**query, "continue": token}
                reply = (
                    coming.result()
                    if coming and query == onward
                    else self._reply(path, query, accept)
                )

    def _renewed(self, used: Connection) -> bool:
        """Credentials that have worked may have expired. Others are not asked for twice."""
        with self._lock:
            if self.connection is used and self._accepted:
                self._accepted = False
                self.connection = connect(self._context, self._settings)
                used.pool.clear()
            return self.connection is not used

    def _send(self, connection: Connection, address: str, accept: str) -> urllib3.BaseHTTPResponse:
        headers, attempt = connection.headers | {"Accept": accept}, 0
        while True:
            pause = net.FIRST_PAUSE * 2**attempt
            attempt += 1
            try:
                reply = connection.pool.request(
                    "GET",
                    connection.server + address,
                    headers=headers,
                    timeout=TIMEOUT,
                    retries=False,
                    redirect=False,
                )
            except HTTPError as error:
                if attempt == _ATTEMPTS or not isinstance(error, ProtocolError):
                    raise _failure(connection.place, error) from None
            else:
                if reply.status not in RETRIED or attempt == _ATTEMPTS:
                    return reply
                pause = net.pause_asked(reply.headers, pause)
            time.sleep(pause)

    def _refusal(self, status: int, document: Mapping[str, Any]) -> str:
        place = self.connection.place
        if status == 401:
            return f"{place} refused the credentials from {self._context.source}; log in again"
        reason = str(document.get("message", "")) if document.get("kind") == "Status" else ""
        reason = " ".join(reason.split())[:300]
        return f"{place} answered with status {status}" + (f" ({reason})" if reason else "")

    def _no_api_server(self) -> BadInputError:
        return BadInputError(
            f"{self.connection.place} answers, but not as an API server; check the context's server"
        )


def _lightened(listed: Any) -> Object:
    found = dict(table(listed))
    found["metadata"] = metadata = dict(table(found.get("metadata")))
    metadata.pop("managedFields", None)
    return found


def _failure(place: str, error: HTTPError) -> OutOfReachError:
    remedy = "check the context's certificate-authority and tls-server-name"
    if untrusted := net.distrust(place, error, remedy):
        return untrusted
    cause = str(error.__cause__ or error.__context__ or type(error).__name__)
    cause = "it timed out" if isinstance(error, ReadTimeoutError) else cause
    return OutOfReachError(f"cannot reach {place}: {cause}; check the context and the network")
