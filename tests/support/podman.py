"""A real Podman, with a storage and a socket of its own. Its containers are created, never run."""

import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.processes import running, wait_for
from tests.support.programs import program
from tests.support.saved_images import skopeo_copy


class Podman:
    def __init__(self, folder):
        self.folder, self.socket = folder, folder / "socket"
        places = ("root", "runroot", "tmpdir", "network-config-dir")
        self.command = [
            program("podman"),
            *(f"--{place}={folder}/{place}" for place in places),
            "--storage-driver=vfs",
            "--events-backend=none",
        ]

    def run(self, *arguments):
        command = [*self.command, *map(str, arguments)]
        # With CONTAINER_HOST set, `podman` is only a client.
        env = {name: value for name, value in os.environ.items() if name != "CONTAINER_HOST"}
        done = subprocess.run(command, capture_output=True, text=True, env=env)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def load(self, layout):
        """Gives its name, which comes from the layout's."""
        name = f"localhost/{layout.name}:1"
        skopeo_copy(f"oci:{layout}", f"docker-archive:{layout}.tar:{name}")
        self.run("load", "--input", f"{layout}.tar")
        return name

    @contextmanager
    def mounted(self, container):
        try:
            yield Path(self.run("mount", container))
        finally:
            self.run("unmount", container)


@contextmanager
def podman_service():
    # The paths of a socket and of Podman's run folder must be short.
    with tempfile.TemporaryDirectory() as name:
        podman = Podman(Path(name))
        if os.geteuid() != 0:
            pytest.skip("Podman needs root, or user namespaces that are set up for it")
        serve = [*podman.command, "system", "service", "--time=0", f"unix://{podman.socket}"]
        with open(f"{name}/log", "w") as log, running(serve, stdout=log, stderr=log) as process:
            wait_for(podman.socket.exists, process)
            yield podman
