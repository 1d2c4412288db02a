"""Answer a registry's challenges, with a password or a bearer token."""

import base64
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from threading import Lock
from urllib.parse import urlencode

from inferward.domain.errors import BadInputError, OutOfReachError
from inferward.inventory.images.credentials import Credentials, HelperError, find_credentials
from inferward.inventory.images.reference import Reference
from inferward.net import Client, Reply

_MAX_TOKEN_REPLY = 1 << 20


class Session:
    """Shared by all downloads. A token may expire at any time, so every 401 gets one renewal."""

    def __init__(self, client: Client, reference: Reference) -> None:
        self._client = client
        self._reference = reference
        self._authorization: dict[str, str] = {}
        self._credentials: Credentials | None = None
        self._helper_error: HelperError | None = None
        self._lock = Lock()

    @contextmanager
    def open(self, address: str, headers: Mapping[str, str]) -> Iterator[Reply]:
        for last_try in (False, True):
            sent = self._authorization
            with self._client.open(address, {**headers, **sent}) as reply:
                if reply.redirected or reply.status not in (401, 403):
                    yield reply
                    return
                challenge = reply.headers.get("www-authenticate", "")
            if last_try or not challenge:
                raise self._refused()
            with self._lock:
                if self._authorization is sent:
                    self._authorization = {"Authorization": self._answer(challenge)}

    def _answer(self, challenge: str) -> str:
        try:
            self._credentials = find_credentials(self._reference)
        except HelperError as error:
            self._helper_error = error
        if re.search(r"(^|,)\s*bearer\s", challenge, re.IGNORECASE):
            pairs = re.findall(r'(\w+)=(?:"([^"]*)"|([^\s,]*))', challenge)
            return "Bearer " + self._token({k.lower(): a or b for k, a, b in pairs})
        if self._credentials is None:
            raise self._refused()
        return _basic(self._credentials)

    def _token(self, challenge: dict[str, str]) -> str:
        realm, credentials = challenge.get("realm", ""), self._credentials
        if not re.match("https?://", realm, re.IGNORECASE):
            raise OutOfReachError(f"{self._reference.registry} wants a token, but names no server")
        query = {"scope": f"repository:{self._reference.repository}:pull"}
        if "service" in challenge:
            query["service"] = challenge["service"]
        if credentials and credentials.identity_token:
            grant = {"grant_type": "refresh_token", "refresh_token": credentials.identity_token}
            request = self._client.open(realm, form={**query, **grant, "client_id": "inferward"})
        else:
            headers = {"Authorization": _basic(credentials)} if credentials else {}
            joint = "&" if "?" in realm else "?"
            request = self._client.open(realm + joint + urlencode(query), headers)
        with request as reply:
            if reply.status in (400, 401, 403):
                raise self._refused()
            body = reply.read(_MAX_TOKEN_REPLY)
        try:
            document = json.loads(body)
            token = document.get("token") or document["access_token"]
        except (ValueError, KeyError, AttributeError, RecursionError):
            token = None
        if not (isinstance(token, str) and re.fullmatch("[!-~]+", token)):
            raise OutOfReachError(f"{reply.place} sent no token (status {reply.status})")
        return token

    def _refused(self) -> BadInputError:
        registry, repository = self._reference.registry, self._reference.repository
        if self._helper_error:
            return self._helper_error
        if self._credentials:
            return BadInputError(
                f"{registry} refused the credentials from {self._credentials.origin}: the password "
                f"is wrong, or they may not read {repository}; run `docker login {registry}`"
            )
        return BadInputError(
            f"{registry} wants credentials for {repository}, or has no such repository; "
            f"check the name, or run `docker login {registry}`"
        )


def _basic(credentials: Credentials) -> str:
    pair = f"{credentials.username}:{credentials.password}".encode(errors="replace")
    return "Basic " + base64.b64encode(pair).decode()
