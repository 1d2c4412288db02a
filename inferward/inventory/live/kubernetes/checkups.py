"""What `inferward doctor` says of a cluster."""

from collections.abc import Iterator
from contextlib import closing

from inferward.domain.checkup import Checkup, Health
from inferward.domain.errors import InferwardError
from inferward.inventory.definitions.documents import text
from inferward.inventory.live.kubernetes import resources
from inferward.inventory.live.kubernetes.api import Api
from inferward.inventory.live.kubernetes.kubeconfig import load_context
from inferward.inventory.live.kubernetes.pull_secrets import PullSecrets
from inferward.inventory.live.kubernetes.reader import Reader
from inferward.inventory.workloads.discovery import Discovery

UNVERIFIED = "the server's certificate is not checked; remove insecure-skip-tls-verify"
#: RBAC answers before the object is looked up, so a name that nothing has shows the permission.
_ABSENT = "inferward-doctor"


def check(target: str, discovery: Discovery) -> Iterator[Checkup]:
    subject = f"{target} context"
    try:
        context = load_context(target, discovery.kubeconfig)
        yield Checkup(subject, Health.OK, f"{context.name}, from {context.source}")
        subject = f"{target} server"
        with closing(Api(context, discovery.settings)) as api:
            version = text(api.get("/version"), "gitVersion")
            yield Checkup(subject, Health.OK, f"{api.connection.place} runs Kubernetes {version}")
            if not api.connection.verified:
                yield Checkup(subject, Health.WARNING, UNVERIFIED)
            subject = f"{target} permissions"
            yield from _permissions(subject, api, discovery)
    except InferwardError as error:
        yield Checkup(subject, Health.FAILED, str(error))


def _permissions(subject: str, api: Api, discovery: Discovery) -> Iterator[Checkup]:
    reader = Reader(api, discovery, sampling=True)
    reader.pods()
    listed = (resources.NODES, *resources.OWNERS, *resources.SURROUNDINGS)
    for resource in listed:
        reader.listed(resource)
    spaces = reader.namespaces or ("default",)
    reader.named(resources.CONFIG_MAPS, ((namespace, _ABSENT) for namespace in spaces))
    namespaces = reader.named(resources.NAMESPACES, ((None, name) for name in spaces))
    warnings = [
        f"there is no namespace '{key[1]}'" for key, found in namespaces.items() if not found
    ]
    tried = [resources.PODS, resources.NAMESPACES, resources.CONFIG_MAPS, *listed]
    if discovery.pull_secrets:
        # Their role is given by name, so only the real ones show it.
        warnings += PullSecrets(Reader(api, discovery).pods(), reader).warnings
        tried.append(resources.SECRETS)
    lacking = reader.absent | reader.gaps.keys()
    if granted := ", ".join(each.plural for each in tried if each not in lacking):
        yield Checkup(subject, Health.OK, f"it may read what it needs of {granted}")
    for resource, gap in reader.gaps.items():
        health = Health.FAILED if resource == resources.PODS else Health.WARNING
        yield Checkup(subject, health, gap.warning)
    yield from (Checkup(subject, Health.WARNING, each) for each in warnings)
