"""A real registry with a password, on loopback, holding one image."""

import base64
import json
import secrets
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import bcrypt


@contextmanager
def serving(layout: Path, folder: Path) -> Iterator[str]:
    """Gives the image's reference. `folder` gets the Docker configuration that opens it."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address, password = f"127.0.0.1:{port}", secrets.token_hex().encode()
    folder.mkdir(exist_ok=True)
    (folder / "htpasswd").write_bytes(b"bench:" + bcrypt.hashpw(password, bcrypt.gensalt(5)))
    login = {"auth": base64.b64encode(b"bench:" + password).decode()}
    (folder / "config.json").write_text(json.dumps({"auths": {address: login}}))
    settings = {
        "version": "0.1",
        "storage": {"filesystem": {"rootdirectory": str(folder / "storage")}},
        "http": {"addr": address},
        "auth": {"htpasswd": {"realm": "bench", "path": str(folder / "htpasswd")}},
    }
    (folder / "registry.yml").write_text(json.dumps(settings))
    with (folder / "log").open("wb") as log:
        command = ["docker-registry", "serve", str(folder / "registry.yml")]
        server = subprocess.Popen(command, stdout=log, stderr=log)
    try:
        _wait_for(port)
        reference = f"{address}/reference:latest"
        options = ["--quiet", "--dest-tls-verify=false", f"--authfile={folder}/config.json"]
        subprocess.run(
            ["skopeo", "copy", *options, f"oci:{layout}", f"docker://{reference}"], check=True
        )
        yield reference
    finally:
        server.terminate()
        server.wait()


def _wait_for(port: int) -> None:
    for _ in range(100):
        with socket.socket() as attempt:
            if attempt.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    raise SystemExit("the registry did not start; see its log")
