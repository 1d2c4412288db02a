"""The Distribution project's registry, a token server for it, and Docker's configuration."""

import base64
import datetime
import json
import re
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import bcrypt
import jwt
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.loopback_server import Answer
from tests.support.processes import running, wait_for
from tests.support.programs import program
from tests.support.saved_images import skopeo_copy

USER, PASSWORD, IDENTITY_TOKEN = "reader", "open:sésame", "refresh-me"


@contextmanager
def real_registry(folder, storage, auth=None, tls=None, port=0):
    """Gives its `host:port`."""
    folder.mkdir(exist_ok=True)
    config = {
        "version": "0.1",
        "storage": {"filesystem": {"rootdirectory": str(storage)}},
        "http": {"addr": f"127.0.0.1:{port}", **({"tls": tls} if tls else {})},
        **({"auth": auth} if auth else {}),
    }
    (folder / "config.yml").write_text(json.dumps(config))
    command, log = [program("docker-registry"), "serve", folder / "config.yml"], folder / "log"
    with log.open("w") as file, running(command, stdout=file, stderr=subprocess.STDOUT) as process:
        yield wait_for(lambda: re.search(r"listening on ([\d.:]+)", log.read_text()), process)[1]


def password_settings(folder, passwords):
    """A registry's `auth`, for these users."""
    hashed = {
        user: bcrypt.hashpw(word.encode(), bcrypt.gensalt(4)) for user, word in passwords.items()
    }
    (folder / "htpasswd").write_text("".join(f"{u}:{h.decode()}\n" for u, h in hashed.items()))
    return {"htpasswd": {"realm": "test", "path": str(folder / "htpasswd")}}


def push(layout, reference, *options):
    """With its digests unchanged."""
    kept = ("--dest-tls-verify=false", "--all", "--preserve-digests")
    skopeo_copy(*kept, *options, f"oci:{layout}", f"docker://{reference}")


def encoded(user=USER, password=PASSWORD):
    return base64.b64encode(f"{user}:{password}".encode()).decode()


def write_docker_config(document, path=".docker/config.json"):
    path = Path.home() / path
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(document if isinstance(document, bytes) else json.dumps(document).encode())
    return path


def log_in(registry, password=PASSWORD):
    return write_docker_config({"auths": {registry: {"auth": encoded(password=password)}}})


class TokenIssuer:
    """Lets anyone pull from `public/`, and the one user from anywhere."""

    def __init__(self):
        self._key = ec.generate_private_key(ec.SECP256R1())
        name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "issuer")])
        now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
        builder = x509.CertificateBuilder(
            name, name, self._key.public_key(), 1, now - day, now + day
        )
        builder = builder.add_extension(x509.BasicConstraints(True, None), critical=True)
        self._certificate = builder.sign(self._key, hashes.SHA256())

    def registry_settings(self, realm, bundle):
        bundle.write_bytes(self._certificate.public_bytes(serialization.Encoding.PEM))
        token = {"realm": realm, "service": "registry", "issuer": "issuer"}
        return {"token": {**token, "rootcertbundle": str(bundle)}}

    def __call__(self, asked):
        form = parse_qs(asked.body.decode() or urlsplit(asked.path).query)
        given = asked.headers.get("Authorization") or form.get("refresh_token", [None])[0]
        if given not in (None, f"Basic {encoded()}", IDENTITY_TOKEN):
            return Answer(401)
        kind, name, actions = form["scope"][0].split(":")
        granted = actions.split(",") if given or name.startswith("public/") else []
        claims = {
            "iss": "issuer",
            "aud": form["service"][0],
            "nbf": int(time.time()) - 10,
            "exp": int(time.time()) + 60,
            "access": [{"type": kind, "name": name, "actions": granted}],
        }
        chain = [base64.b64encode(self._certificate.public_bytes(serialization.Encoding.DER))]
        token = jwt.encode(claims, self._key, "ES256", {"x5c": [chain[0].decode()]})
        key = "access_token" if asked.method == "POST" else "token"
        return Answer(body=json.dumps({key: token}).encode())
