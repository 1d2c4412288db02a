"""A real registry under the clouds' host names, with stand-ins for their identity services."""

import json
import os
import ssl
import sys
from contextlib import ExitStack
from types import SimpleNamespace
from urllib.parse import parse_qs

import httpx
import pytest
import trustme

from inferward.inventory.images.clouds import identity
from inferward.inventory.images.clouds.providers import provider_of
from tests.support.command import inferward, scan_one, versions
from tests.support.images import vllm_image
from tests.support.loopback_server import Answer, serving
from tests.support.registries import encoded, password_settings, push, real_registry
from tests.support.tunnel import tunnelling

ECR = "123456789012.dkr.ecr.eu-west-1.amazonaws.com"
ARTIFACT_REGISTRY = "europe-west4-docker.pkg.dev"
ACR = "team.azurecr.io"
LOOK_ALIKE = f"{ECR}.example.com"
HOSTS = (ECR, ARTIFACT_REGISTRY, ACR, LOOK_ALIKE)
SECRET = "the-clouds-token"
USERS = ("AWS", "oauth2accesstoken", "00000000-0000-0000-0000-000000000000", "expiring")


def as_json(document):
    return Answer(body=json.dumps(document).encode(), headers={"Content-Type": "application/json"})


def front_of(registry):
    """Adds ACR's exchange, and ECR's way of refusing a password that has expired."""

    def answer(asked):
        if asked.path == "/oauth2/exchange":
            wanted = {"grant_type": ["access_token"], "service": [ACR], "access_token": ["entra"]}
            fits = parse_qs(asked.body.decode()) == wanted
            return as_json({"refresh_token": SECRET}) if fits else Answer(401)
        login = asked.headers.get("Authorization", "")
        if login == f"Basic {encoded('expiring', SECRET)}" and "/blobs/" in asked.path:
            return Answer(403)
        reply = registry.get(asked.path, headers=dict(asked.headers))
        return Answer(
            reply.status_code, reply.content, {k.title(): v for k, v in reply.headers.items()}
        )

    return answer


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("clouds"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1", *HOSTS).configure_cert(tls)
    auth = password_settings(folder, dict.fromkeys(USERS, SECRET))
    with ExitStack() as stack:
        place = stack.enter_context(real_registry(folder / "registry", folder / "storage", auth))
        push(vllm_image(folder / "image"), f"{place}/team/chat", f"--dest-creds=AWS:{SECRET}")
        client = stack.enter_context(httpx.Client(base_url=f"http://{place}", trust_env=False))
        front = stack.enter_context(serving(front_of(client), tls))
        yield SimpleNamespace(front=front, tls=tls, ca=str(folder / "ca.pem"))


@pytest.fixture(autouse=True)
def proxy(servers, monkeypatch, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "token").write_text("the-pods-token")
    with tunnelling({f"{host}:443": servers.front.server_port for host in HOSTS}) as proxy:
        set_variables(
            monkeypatch,
            PATH=tmp_path / "bin",
            HTTPS_PROXY=proxy.place,
            NO_PROXY="127.0.0.1",
            INFERWARD_ALLOWED_HOSTS=",".join(HOSTS),
            INFERWARD_CA_FILE=servers.ca,
        )
        yield proxy


def set_variables(monkeypatch, **variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))


def is_read(host):
    return versions(scan_one(f"registry://{host}/team/chat"), "vllm") == ["0.31.0"]


def refusal(host):
    return inferward("scan", f"registry://{host}/team/chat").error_line


@pytest.fixture
def no_sdk(monkeypatch):
    for module in ("botocore", "google.auth", "azure.identity"):
        monkeypatch.setitem(sys.modules, module, None)


@pytest.fixture
def helper(tmp_path, monkeypatch, no_sdk):
    """Installs one that answers with these user names in turn. Gives the file of its calls."""
    monkeypatch.setenv("INFERWARD_OFFLINE", "0")

    def install(name, *users, then=""):
        program, calls = tmp_path / f"bin/docker-credential-{name}", tmp_path / "calls"
        calls.write_text("")
        program.write_text(
            f'#!/bin/sh\nPATH={os.defpath}\necho "$1 $(cat)" >>{calls}\n{then}\n'
            f'user=$(echo {" ".join(users)} | cut -d" " -f"$(wc -l <{calls})")\n'
            f"""printf '{{"Username": "%s", "Secret": "{SECRET}"}}' "$user"\n"""
        )
        program.chmod(0o755)
        return calls

    return install


@pytest.mark.parametrize(
    ("host", "cloud"),
    [
        (ECR, "aws"),
        ("123456789012.dkr.ecr-fips.us-gov-west-1.amazonaws.com", "aws"),
        ("123456789012.dkr.ecr.cn-north-1.amazonaws.com.cn", "aws"),
        ("123456789012.dkr-ecr.us-east-1.on.aws", "aws"),
        *((host, "gcp") for host in (ARTIFACT_REGISTRY, "gcr.io", "eu.gcr.io")),
        *((host, "azure") for host in (ACR, "team-a1b2.azurecr.cn")),
        # Anyone can have an S3 bucket of this name.
        ("123456789012.dkr.ecr.s3.amazonaws.com", None),
        ("123456789012.dkr.ecr.s3-us-west-2.amazonaws.com", None),
        *((host, None) for host in (LOOK_ALIKE, "notgcr.io", "gcr.io.example.com", "gcr.io:5000")),
        *((host, None) for host in ("docker.pkg.dev", "team.azurecr.io.example", "public.ecr.aws")),
    ],
)
def test_only_the_clouds_own_hosts_are_known(host, cloud):
    provider = provider_of(host)
    assert (provider and provider.extra) == cloud


@pytest.mark.parametrize(
    ("host", "name"), [(ECR, "ecr-login"), (ARTIFACT_REGISTRY, "gcr"), (ACR, "acr-env")]
)
def test_a_helper_on_the_path_is_asked_once_with_no_configuration(helper, host, name):
    calls = helper(name, "AWS")
    assert is_read(host) and is_read(host)
    assert calls.read_text() == f"get {host}\n"


def test_a_password_that_expires_midway_is_renewed(helper):
    calls = helper("ecr-login", "expiring", "AWS")
    assert is_read(ECR)
    assert calls.read_text().count("get") == 2


def test_a_look_alike_host_is_given_nothing(helper):
    calls = helper("ecr-login", "AWS")
    assert "wants credentials" in refusal(LOOK_ALIKE)
    assert not calls.read_text()


def test_an_identity_that_may_not_pull_is_told_what_to_grant(helper):
    helper("gcr", "stranger")
    assert "roles/artifactregistry.reader" in refusal(ARTIFACT_REGISTRY)


@pytest.mark.parametrize("fault", [f"echo {SECRET}; exit 1", "echo []; exit", "exec sleep 5"])
def test_a_broken_helper_is_named_but_not_quoted(helper, monkeypatch, fault):
    monkeypatch.setattr(identity, "TIMEOUT", 0.3)
    helper("ecr-login", then=fault)
    line = refusal(ECR)
    assert "docker-credential-ecr-login gave none" in line
    assert SECRET not in line


def test_offline_no_helper_is_run(helper, monkeypatch):
    calls = helper("ecr-login", "AWS")
    monkeypatch.setenv("INFERWARD_OFFLINE", "1")
    assert "inferward[aws]" in refusal(ECR)
    assert not calls.read_text()


@pytest.mark.parametrize(("host", "extra"), [(ARTIFACT_REGISTRY, "gcp"), (ACR, "azure")])
def test_without_a_helper_or_an_sdk_the_extra_is_named(no_sdk, host, extra):
    assert f"install inferward[{extra}]" in refusal(host)


def aws(asked):
    if b"WebIdentityToken=the-pods-token" in asked.body:
        fields = {"AccessKeyId": "KEY", "SecretAccessKey": "s", "SessionToken": "t"}
        keys = "".join(f"<{name}>{value}</{name}>" for name, value in fields.items())
        result = f"<Credentials>{keys}<Expiration>2999-01-01T00:00:00Z</Expiration></Credentials>"
        tag = "AssumeRoleWithWebIdentityResult"
        return Answer(body=f"<Response><{tag}>{result}</{tag}></Response>".encode())
    if "Credential=KEY/" in (login := asked.headers["Authorization"]) and "/eu-west-1/" in login:
        return as_json({"authorizationData": [{"authorizationToken": encoded("AWS", SECRET)}]})
    return Answer(403)


def as_an_eks_pod(monkeypatch, tmp_path, endpoint):
    set_variables(
        monkeypatch,
        AWS_ROLE_ARN="arn:aws:iam::123456789012:role/inferward",
        AWS_WEB_IDENTITY_TOKEN_FILE=tmp_path / "token",
        AWS_ENDPOINT_URL=endpoint,
        AWS_MAX_ATTEMPTS=1,
    )


def test_the_aws_sdk_trades_the_pods_token_for_a_password(monkeypatch, tmp_path):
    with serving(aws) as service:
        as_an_eks_pod(monkeypatch, tmp_path, service.url)
        assert is_read(ECR)


@pytest.mark.parametrize("way", ["direct", "proxy"])
def test_offline_an_sdk_reaches_no_host_that_is_not_allowed(monkeypatch, tmp_path, proxy, way):
    with serving(aws) as service:
        # This address leads to the stand-in, yet the rule does not count it as loopback.
        place = f"0.0.0.0:{service.server_port}"
        as_an_eks_pod(monkeypatch, tmp_path, f"{'https' if way == 'proxy' else 'http'}://{place}")
        assert f"{place} was not contacted, since INFERWARD_OFFLINE" in refusal(ECR)
    assert not service.asked
    assert {asked for asked, _ in proxy.asked} == {f"{ECR}:443"}


def google(asked):
    document = {"access_token": SECRET, "expires_in": 3600, "email": "a@example.com", "scopes": []}
    answer = as_json(document if "/service-accounts/" in asked.path else "googleapis.com")
    return Answer(body=answer.body, headers=answer.headers | {"Metadata-Flavor": "Google"})


def test_the_google_sdk_asks_the_pods_metadata_server(monkeypatch):
    with serving(google) as service:
        place = service.place
        set_variables(monkeypatch, NO_GCE_CHECK="", GCE_METADATA_HOST=place, GCE_METADATA_IP=place)
        assert is_read(ARTIFACT_REGISTRY)


@pytest.mark.parametrize("token", ["entra", "another-tenants"])
def test_the_azure_sdks_token_is_exchanged_at_the_registry(monkeypatch, tmp_path, servers, token):
    answer = as_json({"access_token": token, "expires_in": 3600, "token_type": "Bearer"})
    with serving(lambda asked: answer, servers.tls) as service:
        set_variables(
            monkeypatch,
            AZURE_AUTHORITY_HOST=service.url,
            AZURE_CLIENT_ID="client",
            AZURE_TENANT_ID="tenant",
            AZURE_FEDERATED_TOKEN_FILE=tmp_path / "token",
            REQUESTS_CA_BUNDLE=servers.ca,
        )
        assert is_read(ACR) if token == "entra" else "status 401" in refusal(ACR)
    assert parse_qs(service.asked[0].body.decode())["client_assertion"] == ["the-pods-token"]


def test_an_sdk_with_no_identity_says_so():
    assert "NoCredentialsError); check this machine's AWS identity" in refusal(ECR)
