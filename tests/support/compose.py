"""Write Compose projects, and read them as a scan would or as Compose itself does."""

import json
import os
import subprocess

from inferward.inventory.definitions import compose
from inferward.inventory.definitions.definition import Definition
from inferward.inventory.workloads.discovery import Discovery
from tests.support.programs import conda_environment
from tests.support.units import only_workload, write_files


def read_project(folder, files, *named, env_files=()):
    """The files that are named, else all as those of a folder."""
    write_files(folder, files)
    paths = [folder / name for name in named or sorted(files)]
    met = [Definition(str(path), path.read_text(), path, named=bool(named)) for path in paths]
    discovery = Discovery(None, env_files=tuple(folder / name for name in env_files))
    return compose.read([each for each in met if compose.recognises(each)], discovery)


def read_service(folder, settings, files=(), top="", **options):
    """A service with an image, and these settings as the inside of a flow mapping."""
    text = f"services:\n  llm: {{image: llm, {settings}}}\n{top}"
    project = {"compose.yaml": text, **dict(files)}
    return only_workload(read_project(folder, project, "compose.yaml", **options))


def compose_config(folder, *named, options=("--format", "json")):
    """It needs no engine, and `DOCKER_HOST` leads to none."""
    assert not os.path.exists(os.environ["DOCKER_HOST"].removeprefix("unix://"))
    program = conda_environment("compose") / "bin/docker-compose"
    files = [word for name in named for word in ("-f", name)]
    command = [program, *files, "--profile", "*", "config", *options]
    env = {**os.environ, "PWD": str(folder)}
    ran = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=60)
    assert ran.returncode == 0, ran.stderr
    return json.loads(ran.stdout) if options else ran.stdout
