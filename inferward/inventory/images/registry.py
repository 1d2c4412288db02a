"""Stream an image from a registry."""

import re
import time
from collections.abc import Iterator, Sequence

from inferward import net
from inferward.domain.deployment import ImageIdentity
from inferward.domain.errors import BadInputError, OfflineError, OutOfReachError
from inferward.inventory.images import limits, manifests
from inferward.inventory.images.blobs import Blobs
from inferward.inventory.images.credentials import Credentials
from inferward.inventory.images.image import Image
from inferward.inventory.images.layer import Layer
from inferward.inventory.images.manifests import Platform
from inferward.inventory.images.reference import Reference
from inferward.inventory.images.registry_auth import Session
from inferward.inventory.images.streams import CHUNK, Chunks

_ACCEPT = ", ".join(
    (
        "application/vnd.oci.image.index.v1+json",
        "application/vnd.oci.image.manifest.v1+json",
        "application/vnd.docker.distribution.manifest.list.v2+json",
        "application/vnd.docker.distribution.manifest.v2+json",
    )
)


class AbsentError(BadInputError):
    """The registry has no such tag or digest."""


def open_registry(
    client: net.Client,
    name: str,
    reference: Reference,
    platform: Platform | None,
    credentials: Sequence[Credentials] = (),
) -> Image:
    """`credentials` are tried before the user's own."""
    repository = Repository(client, reference, credentials)
    content = repository.top_manifest()
    digest = manifests.digest_of(content, reference.digest or "sha256:")
    if reference.digest not in (None, digest):
        raise BadInputError("the registry sent a manifest that does not match the digest")
    document = manifests.parse_json(content, "manifest")
    found = manifests.resolve(document, repository.document, platform)
    identity = ImageIdentity(name, digest, found.platform)
    return Image(identity, found.config, found.layers, Blobs(repository.layer))


class Repository:
    def __init__(
        self, client: net.Client, reference: Reference, credentials: Sequence[Credentials]
    ) -> None:
        self._client = client
        self._reference = reference
        self.session = Session(client, reference, credentials)
        self.uses_tls = True

    @property
    def _root(self) -> str:
        return f"{'https' if self.uses_tls else 'http'}://{self._reference.host}/v2/"

    def greet(self) -> None:
        """Asks for the API's root, as `docker login` does."""
        if self._get("") is None:
            raise BadInputError(f"{self._reference.registry} answers, but not as a registry")

    def top_manifest(self) -> bytes:
        selector = self._reference.selector
        content = self.document("manifests", selector)
        if content is None:
            kind = "digest" if self._reference.digest else "tag"
            raise AbsentError(
                f"{self._reference.registry} has no {kind} '{selector}' "
                f"in {self._reference.repository}; check the name"
            )
        return content

    def document(self, route: str, selector: str) -> bytes | None:
        return self._get(f"{self._reference.repository}/{route}/{selector}")

    def _get(self, path: str) -> bytes | None:
        try:
            with self.session.open(self._root + path, {"Accept": _ACCEPT}) as reply:
                if reply.status == 404:
                    return None
                if reply.status != 200:
                    raise _unexpected(reply)
                return reply.read(limits.MAX_MANIFEST)
        except net.NotTlsError:
            if not (self.uses_tls and self._client.allows_plain_http(self._root)):
                raise
        self.uses_tls = False
        return self._get(path)

    def layer(self, layer: Layer) -> Chunks:
        """Resumes where a download broke, for as long as it makes headway."""
        received = failures = 0
        while True:
            before = received
            try:
                for chunk in self._from(layer, received):
                    received += len(chunk)
                    yield chunk
                problem = f"it stopped after {received:,} of {layer.size:,} bytes"
            except OfflineError:
                raise
            except OutOfReachError as error:
                problem = str(error)
            if received >= (layer.size or 0):
                return
            failures = 0 if received > before else failures + 1
            if failures == net.ATTEMPTS:
                raise OutOfReachError(
                    f"the download of layer {layer.digest[:19]} failed: {problem}"
                )
            if failures:
                time.sleep(net.FIRST_PAUSE * failures)

    def _from(self, layer: Layer, offset: int) -> Iterator[bytes]:
        headers = {"Range": f"bytes={offset}-"} if offset else {}
        address = f"{self._root}{self._reference.repository}/blobs/{layer.digest}"
        with self.session.open(address, headers) as reply:
            if reply.status in (404, 416):
                raise BadInputError(
                    f"the registry's copy of layer {layer.digest[:19]} is missing or truncated; "
                    "push the image again"
                )
            if reply.status not in (200, 206):
                raise _unexpected(reply)
            # A server that ignores the range starts again from the top.
            start = re.match(r"bytes (\d{1,19})-", reply.headers.get("content-range", ""))
            surplus = offset - (int(start[1]) if start and reply.status == 206 else 0)
            for chunk in reply.chunks(CHUNK):
                yield chunk[surplus:] if surplus > 0 else chunk
                surplus -= len(chunk)


def _unexpected(reply: net.Reply) -> OutOfReachError:
    hint = "; its rate limit is reached, so log in or wait" if reply.status == 429 else ""
    return OutOfReachError(f"{reply.place} answered with status {reply.status}{hint}")
