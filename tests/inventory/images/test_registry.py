"""Against a real registry, which skopeo filled."""

import json
import os
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest
import trustme

from tests.support.command import inferward, scan_one, versions
from tests.support.images import vllm, write_index, write_manifest
from tests.support.loopback_server import serving
from tests.support.programs import program
from tests.support.registries import (
    IDENTITY_TOKEN,
    PASSWORD,
    USER,
    TokenIssuer,
    log_in,
    password_settings,
    real_registry,
    write_docker_config,
)
from tests.support.saved_images import (
    altered,
    attestation,
    for_platform,
    is_sample,
    largest_file,
    manifest_of,
    nested_index,
    skopeo_copy,
    tagged,
    truncated,
    vllm_records,
    write_sample,
)

SAMPLE = ["vllm-0.31.0.dist-info"]


@pytest.fixture(scope="module")
def registries(tmp_path_factory):
    """One storage, served openly, with a password, with tokens, and with TLS."""
    folder = tmp_path_factory.mktemp("registries")
    storage, authority, issuer = folder / "storage", trustme.CA(), TokenIssuer()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "tls")
    basic = password_settings(folder, {USER: PASSWORD})
    tls = {"certificate": str(folder / "tls"), "key": str(folder / "tls")}
    with ExitStack() as stack:

        def start(name, **options):
            return stack.enter_context(real_registry(folder / f"{name}.d", storage, **options))

        tokens = stack.enter_context(serving(issuer))
        found = SimpleNamespace(
            open=start("open"),
            basic=start("basic", auth=basic),
            token=start("token", auth=issuer.registry_settings(tokens.url, folder / "issuer.pem")),
            tls=start("tls", auth=basic, tls=tls),
            mutual=start("mutual", tls={**tls, "clientcas": [str(folder / "ca.pem")]}),
            authority=authority,
            folder=folder,
            storage=storage,
        )
        fill(found.open, folder)
        yield found


def fill(registry, folder):
    sample, multi = write_sample(folder / "sample"), folder / "multi"
    amd, arm = (
        for_platform(write_manifest(multi, vllm(version), architecture=name), name)
        for name, version in (("amd64", "0.31.0"), ("arm64", "0.29.0"))
    )
    write_index(multi, tagged(nested_index(multi, attestation(multi, amd), arm, amd), "latest"))
    for options, source, name in (
        ([], sample, "team/chat:latest"),
        (["--format=v2s2"], sample, "public/chat:docker"),
        (["--all", "--preserve-digests"], multi, "team/chat:multi"),
    ):
        skopeo_copy(
            "--dest-tls-verify=false", *options, f"oci:{source}", f"docker://{registry}/{name}"
        )


@pytest.mark.parametrize("kind", ["open", "basic", "token", "tls"])
def test_an_image_is_read_with_each_kind_of_access(registries, monkeypatch, kind):
    monkeypatch.setenv("INFERWARD_CA_FILE", str(registries.folder / "ca.pem"))
    log_in(place := getattr(registries, kind))
    found = scan_one(f"{place}/team/chat")
    assert is_sample(found)
    assert found["image"]["digest"] == manifest_of(registries.folder / "sample")[0]["digest"]


def test_a_public_image_in_dockers_format_is_read_with_an_anonymous_token(registries):
    assert is_sample(scan_one(f"registry://{registries.token}/public/chat:docker"))


def test_a_digest_wins_over_the_tag_beside_it(registries):
    digest = manifest_of(registries.folder / "sample")[0]["digest"]
    assert is_sample(scan_one(f"{registries.open}/team/chat:multi@{digest}"))


@pytest.mark.parametrize(("options", "version"), [([], "0.31.0"), (["--platform=arm64"], "0.29.0")])
def test_a_multi_platform_image_keeps_its_indexs_digest(registries, options, version):
    found = scan_one(f"{registries.open}/team/chat:multi", *options)
    index = json.loads((registries.folder / "multi/index.json").read_text())["manifests"][0]
    assert (versions(found, "vllm"), found["image"]["digest"]) == ([version], index["digest"])


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("team/chat:absent", [], "has no tag 'absent' in team/chat"),
        ("team/absent", [], "has no tag 'latest' in team/absent"),
        ("team/chat@sha256:" + "0" * 64, [], "has no digest"),
        ("team/chat:multi", ["--platform=s390x"], "choose one of linux/arm64, linux/amd64"),
    ],
)
def test_what_the_registry_lacks_is_named(registries, name, options, cause):
    assert cause in inferward("scan", f"{registries.open}/{name}", *options).error_line


@pytest.mark.parametrize("kind", ["basic", "token"])
def test_a_missing_or_wrong_password_is_refused_even_with_a_warm_cache(registries, kind):
    target = f"{getattr(registries, kind)}/team/chat"
    assert vllm_records(f"{registries.open}/team/chat") == SAMPLE
    assert "wants credentials" in inferward("scan", target).error_line
    config = log_in(getattr(registries, kind), "hunter2")
    line = inferward("scan", target).error_line
    assert f"refused the credentials from {config}" in line
    assert "hunter2" not in line


def test_an_identity_token_is_exchanged(registries):
    write_docker_config({"auths": {registries.token: {"identitytoken": IDENTITY_TOKEN}}})
    assert vllm_records(f"{registries.token}/team/chat") == SAMPLE


def test_skopeos_login_is_used(registries, tmp_path, monkeypatch):
    monkeypatch.setenv("REGISTRY_AUTH_FILE", str(tmp_path / "auth.json"))
    login = [program("skopeo"), "login", "--tls-verify=false", "-u", USER, "-p", PASSWORD]
    subprocess.run([*login, f"{registries.basic}/team"], check=True, capture_output=True)
    assert vllm_records(f"{registries.basic}/team/chat") == SAMPLE


@pytest.fixture
def install_helper(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    def install(script):
        (tmp_path / "docker-credential-test").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "docker-credential-test").chmod(0o755)

    return install


@pytest.mark.parametrize(
    ("kind", "user", "secret"), [("basic", USER, PASSWORD), ("token", "<token>", IDENTITY_TOKEN)]
)
def test_a_credential_helper_is_asked(registries, install_helper, kind, user, secret):
    place, answer = getattr(registries, kind), json.dumps({"Username": user, "Secret": secret})
    install_helper(f"""[ "$1 $(cat)" = "get {place}" ] && printf %s '{answer}'""")
    write_docker_config({"credsStore": "other", "credHelpers": {place: "test"}})
    assert vllm_records(f"{place}/team/chat") == SAMPLE


@pytest.mark.parametrize("script", [None, "echo hunter2; exit 1", "echo hunter2", "echo []"])
def test_a_broken_helper_is_named_and_stops_only_private_images(registries, install_helper, script):
    if script:
        install_helper(script)
    write_docker_config({"credsStore": "test"})
    line = inferward("scan", f"{registries.token}/team/chat").error_line
    assert "docker-credential-test" in line
    assert "hunter2" not in line
    assert vllm_records(f"{registries.token}/public/chat:docker") == SAMPLE


def test_a_private_ca_is_not_trusted_until_it_is_named(registries):
    line = inferward("scan", f"{registries.tls}/team/chat").error_line
    assert "is not trusted" in line
    assert "INFERWARD_CA_FILE" in line


def test_dockers_folder_gives_a_ca_and_a_client_certificate(registries):
    folder = Path.home() / ".docker/certs.d" / registries.mutual
    folder.mkdir(parents=True)
    registries.authority.cert_pem.write_to_path(folder / "ca.crt")
    assert "cannot reach" in inferward("scan", f"{registries.mutual}/team/chat").error_line
    client = registries.authority.issue_cert("client")
    client.cert_chain_pems[0].write_to_path(folder / "client.cert")
    client.private_key_pem.write_to_path(folder / "client.key")
    assert vllm_records(f"{registries.mutual}/team/chat") == SAMPLE


@pytest.mark.parametrize("damage", [altered, truncated])
def test_a_damaged_blob_is_refused_and_poisons_nothing(registries, tmp_path, damage):
    shutil.copytree(registries.storage, tmp_path / "storage")
    blob = largest_file(tmp_path / "storage")
    blob.write_bytes(damage(blob.read_bytes()))
    with real_registry(tmp_path / "registry", tmp_path / "storage") as place:
        for _ in ("first", "again"):
            assert (
                f"layer sha256:{blob.parent.name[:12]}"
                in inferward("scan", f"{place}/team/chat").error_line
            )
    assert is_sample(scan_one(f"{registries.open}/team/chat"))
