"""What `inferward doctor` says of a registry, and of the credential helpers."""

import re
import shutil
from collections.abc import Sequence
from contextlib import closing

from inferward.domain.checkup import Checkup, Health
from inferward.domain.errors import InferwardError
from inferward.inventory.images.credentials import Credentials, configuration_files, helpers_in
from inferward.inventory.images.reference import Reference
from inferward.inventory.images.registry import AbsentError, Repository
from inferward.inventory.images.registry_auth import RefusedError, Session
from inferward.net import Client
from inferward.settings import Settings

_HOST_ALONE = re.compile(r"(?:localhost|\[.*\]|[^/:@]*\.[^/:@]*)(?::\d+)?|[^/]+/")


def check_registry(
    reference_or_host: str, settings: Settings, credentials: Sequence[Credentials] = ()
) -> list[Checkup]:
    """Asks for the manifest, or for the API's root where only a host is named. It never raises."""
    reference = _parse(reference_or_host)
    if reference is None:
        return [Checkup(reference_or_host, Health.FAILED, "it is no image reference and no host")]
    subject = f"registry {reference.registry}"
    image = Checkup(f"image {reference_or_host}", Health.OK, "its manifest is there")
    with closing(Client(settings, attempts=2)) as client:
        repository = Repository(client, reference, credentials)
        try:
            repository.top_manifest() if reference.repository else repository.greet()
        except RefusedError as error:
            # Who only names a host may want no more than its public images.
            fatal = reference.repository or repository.session.tried
            health = Health.FAILED if fatal else Health.WARNING
            refusal = Checkup(f"credentials for {reference.registry}", health, str(error))
            return [_reached(subject, repository), refusal]
        except AbsentError as error:
            image = Checkup(image.subject, Health.FAILED, str(error))
        except InferwardError as error:
            return [Checkup.of_error(subject, error)]
    found = [_reached(subject, repository), _admitted(reference, repository.session)]
    return [*found, image] if reference.repository else found


def check_credential_helpers() -> list[Checkup]:
    """Whether each helper that Docker's or Podman's configuration names is there."""
    found = []
    for path in configuration_files():
        try:
            programs = [f"docker-credential-{name}" for name in helpers_in(path)]
        except InferwardError as error:
            found.append(Checkup(str(path), Health.FAILED, str(error)))
            continue
        for program in programs:
            if place := shutil.which(program):
                found.append(Checkup(program, Health.OK, f"{path} names it, and it is {place}"))
            else:
                detail = f"{path} names it, but it is not on PATH; install it, or remove the entry"
                found.append(Checkup(program, Health.FAILED, detail))
    return found


def _parse(text: str) -> Reference | None:
    if not _HOST_ALONE.fullmatch(text):
        return Reference.parse(text)
    sample = Reference.parse(f"{text.rstrip('/')}/any")
    return sample and Reference(sample.registry, "")


def _reached(subject: str, repository: Repository) -> Checkup:
    way = "over TLS, with a trusted certificate" if repository.uses_tls else "without TLS"
    return Checkup(subject, Health.OK, f"it answers {way}")


def _admitted(reference: Reference, session: Session) -> Checkup:
    subject, used = f"credentials for {reference.registry}", session.credentials
    if used:
        detail = f"those from {used.origin} are accepted"
    else:
        detail = "none are needed for this" if session.challenge else "it asks for none"
    if refused := [origin for origin in session.tried if not used or origin != used.origin]:
        detail += f", but those from {' and from '.join(refused)} are refused; renew them"
    return Checkup(subject, Health.WARNING if refused else Health.OK, detail)
