"""Answer a registry's challenges, with a password or a bearer token."""

import base64
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from threading import Lock
from urllib.parse import urlencode

from inferward.domain.errors import BadInputError, OutOfReachError
from inferward.inventory.images.clouds.identity import cloud_credentials
from inferward.inventory.images.credentials import Credentials, HelperError, find_credentials
from inferward.inventory.images.reference import Reference
from inferward.net import Client, Reply

_MAX_TOKEN_REPLY = 1 << 20


class RefusedError(BadInputError):
    """The registry took none of the credentials, or there were none."""


class Session:
    """Shared by all downloads. A token may expire at any time, so every 401 gets a renewal.

    The given credentials are tried in their order, then the user's own or none, and last the
    machine's identity in a cloud, which a public image is thus never kept waiting for.
    """

    def __init__(
        self, client: Client, reference: Reference, given: Sequence[Credentials] = ()
    ) -> None:
        self._client = client
        self._reference = reference
        self._given = [each for each in given if each.registry in (None, reference.registry)]
        self._authorization: dict[str, str] = {}
        self._helper_error: HelperError | None = None
        self._lock = Lock()
        #: The registry's latest challenge; empty if it has asked for nothing.
        self.challenge = ""
        #: Those that were sent last, and all that were ever sent.
        self.credentials: Credentials | None = None
        self.tried: dict[str, Credentials] = {}

    @contextmanager
    def open(self, address: str, headers: Mapping[str, str]) -> Iterator[Reply]:
        untried = self._candidates()
        while True:
            sent = self._authorization
            with self._client.open(address, {**headers, **sent}) as reply:
                if reply.redirected or reply.status not in (401, 403):
                    yield reply
                    return
                # ECR refuses an expired password with a 403 that has no challenge.
                self.challenge = reply.headers.get("www-authenticate") or self.challenge
            with self._lock:
                if self._authorization is sent:
                    self._authorization = {"Authorization": self._next_answer(untried)}

    def _candidates(self) -> Iterator[Credentials | None]:
        yield from self._given
        try:
            yield find_credentials(self._reference)
        except HelperError as error:
            self._helper_error = error
            yield None
        try:
            yield from cloud_credentials(self._reference.registry, self._client)
        except HelperError as error:
            self._helper_error = error

    def _next_answer(self, untried: Iterator[Credentials | None]) -> str:
        for credentials in untried if self.challenge else ():
            self.credentials = credentials
            if credentials:
                self.tried[credentials.origin] = credentials
            if answer := self._answer(credentials):
                return answer
        raise self._refused()

    def _answer(self, credentials: Credentials | None) -> str | None:
        if re.search(r"(^|,)\s*bearer\s", self.challenge, re.IGNORECASE):
            pairs = re.findall(r'(\w+)=(?:"([^"]*)"|([^\s,]*))', self.challenge)
            token = self._token({k.lower(): a or b for k, a, b in pairs}, credentials)
            return token and f"Bearer {token}"
        return _basic(credentials) if credentials else None

    def _token(self, challenge: dict[str, str], credentials: Credentials | None) -> str | None:
        realm, repository = challenge.get("realm", ""), self._reference.repository
        if not re.match("https?://", realm, re.IGNORECASE):
            raise OutOfReachError(f"{self._reference.registry} wants a token, but names no server")
        query = {"scope": f"repository:{repository}:pull"} if repository else {}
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
                return None
            body = reply.read(_MAX_TOKEN_REPLY)
        try:
            document = json.loads(body)
            token = document.get("token") or document["access_token"]
        except (ValueError, KeyError, AttributeError, RecursionError):
            token = None
        if not (isinstance(token, str) and re.fullmatch("[!-~]+", token)):
            raise OutOfReachError(f"{reply.place} sent no token (status {reply.status})")
        return token

    def _refused(self) -> RefusedError:
        registry, wanted = self._reference.registry, self._reference.repository or "it"
        login = f"run `docker login {registry}`"
        causes = [str(self._helper_error)] if self._helper_error else []
        if self.tried:
            remedies = dict.fromkeys(tried.remedy or login for tried in self.tried.values())
            causes.insert(
                0,
                f"{registry} refused the credentials from {' and from '.join(self.tried)}: the "
                f"password is wrong, or they may not read {wanted}; {', or '.join(remedies)}",
            )
        elif not causes and self._reference.repository:
            causes.append(
                f"{registry} wants credentials for {wanted}, or has no such repository; "
                f"check the name, or {login}"
            )
        return RefusedError("; also, ".join(causes) or f"{registry} wants credentials; {login}")


def _basic(credentials: Credentials) -> str:
    pair = f"{credentials.username}:{credentials.password}".encode(errors="replace")
    return "Basic " + base64.b64encode(pair).decode()
