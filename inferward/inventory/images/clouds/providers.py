"""The clouds whose registries take a workload's identity, and how each one's SDK is asked."""

import base64
import re
from collections.abc import Callable
from dataclasses import dataclass

_AWS_REGION = r"[a-z]{2,4}(?:-[a-z]+)+-\d{1,2}"
_ECR = re.compile(
    rf"\d{{12}}\.dkr(?:\.ecr(?:-fips)?\.(?P<region>{_AWS_REGION})\.amazonaws\.com(?:\.cn)?"
    rf"|-ecr(?:-fips)?\.(?P<dual_stack_region>{_AWS_REGION})\.on\.aws)"
)


@dataclass(frozen=True)
class Provider:
    name: str
    #: Must match the whole host, or a look-alike would be handed the cloud's token.
    hosts: re.Pattern[str]
    #: Each is `docker-credential-NAME`.
    helpers: tuple[str, ...]
    extra: str
    #: The SDK's module, and a function from a registry's host to a user name and a secret.
    module: str
    ask: Callable[[str], tuple[str, str]]
    #: What the identity needs in order to pull.
    grant: str
    #: Whether the secret is a token that the registry must first exchange for its own.
    exchanged: bool = False


def _aws(registry: str) -> tuple[str, str]:
    import botocore.session  # type: ignore[import-untyped]

    host = _ECR.fullmatch(registry)
    assert host
    session = botocore.session.get_session()
    region = host["region"] or host["dual_stack_region"]
    ecr = session.create_client("ecr", region_name=region)
    token = ecr.get_authorization_token()["authorizationData"][0]["authorizationToken"]
    user, _, password = base64.b64decode(token).decode().partition(":")
    return user, password


def _google(registry: str) -> tuple[str, str]:
    import google.auth
    from google.auth.transport.requests import Request

    identity, _ = google.auth.default(["https://www.googleapis.com/auth/cloud-platform"])
    identity.refresh(Request())  # type: ignore[no-untyped-call]
    return "oauth2accesstoken", str(identity.token)


def _azure(registry: str) -> tuple[str, str]:
    from azure.identity import DefaultAzureCredential

    token = DefaultAzureCredential().get_token("https://containerregistry.azure.net/.default")
    return "00000000-0000-0000-0000-000000000000", token.token


_PROVIDERS = (
    Provider(
        name="AWS",
        hosts=_ECR,
        helpers=("ecr-login",),
        extra="aws",
        module="botocore",
        ask=_aws,
        grant="the policy AmazonEC2ContainerRegistryPullOnly",
    ),
    Provider(
        name="Google Cloud",
        hosts=re.compile(r"(?:[a-z]+\.)?gcr\.io|[a-z0-9-]+-docker\.pkg\.dev"),
        helpers=("gcr", "gcloud"),
        extra="gcp",
        module="google.auth",
        ask=_google,
        grant="the role roles/artifactregistry.reader",
    ),
    Provider(
        name="Azure",
        hosts=re.compile(r"[a-z0-9-]+(?:\.[a-z0-9]+\.geo)?\.azurecr\.(?:io|cn|us)"),
        helpers=("acr-env",),
        extra="azure",
        module="azure.identity",
        ask=_azure,
        grant="the role AcrPull",
        exchanged=True,
    ),
)


def provider_of(registry: str) -> Provider | None:
    return next((each for each in _PROVIDERS if each.hosts.fullmatch(registry)), None)
