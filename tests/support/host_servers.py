"""Real processes for `host://`: llama-server, and Python with a stand-in for vLLM."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

from tests.support.images import package, vllm
from tests.support.processes import wait_for
from tests.support.units import write_files

#: It listens on --port, as vLLM does. STAND_IN makes it do more of what real servers do.
_MAIN = """
import ctypes, mmap, os, socket, sys, time

def retitle(title):
    # As setproctitle does it: over the arguments, and the variables behind them.
    start, _, _, end = map(int, open("/proc/self/stat").read().rpartition(")")[2].split()[45:49])
    ctypes.memset(start, 0, end - start)
    ctypes.memmove(start, title, len(title))

def fork(title=None):
    done, tell = os.pipe()
    if os.fork() == 0:
        title and retitle(title)
        os.write(tell, b".")
        time.sleep(120)
        os._exit(0)
    os.read(done, 1)

def main():
    does = os.environ.get("STAND_IN", "").split()
    if "extension" in does:
        file = open(__file__.rpartition("/entrypoints")[0] + "/_C.abi3.so", "rb")
        mapped = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ | mmap.PROT_EXEC)
    "workers" in does and (fork(), fork(b"VLLM::EngineCore"))
    "title" in does and retitle(b"ray::ServeReplica")
    "closed" in does and ctypes.CDLL(None).prctl(4, 0)
    listener = socket.create_server(("127.0.0.1", int(sys.argv[sys.argv.index("--port") + 1])))
    time.sleep(120)

if __name__ == "__main__":
    main()
"""


def stand_in(version, site="."):
    modules = ("cli/main.py", "openai/api_server.py")
    return {
        **package("vllm", version, site),
        f"{site}/vllm/__init__.py": "",
        f"{site}/vllm/_version.py": f"__version__ = version = '{version}'\n",
        **{f"{site}/vllm/entrypoints/{module}": _MAIN for module in modules},
    }


def make_environment(folder, version=None):
    """A real virtual environment, with `bin/vllm`. Gives its package folder."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    site = next(folder.glob("lib/python3*/site-packages"))
    script = vllm(scripts="bin", interpreter=folder / "bin/python")["bin/vllm"]
    write_files(folder, {"bin/vllm": script, **(stand_in(version, site) if version else {})})
    (folder / "bin/vllm").chmod(0o755)
    return site


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving(command, cwd="/", port=None, **variables):
    """Gives the process, with its `port`, once it listens."""
    port = port or free_port()

    def answers():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen(
        [*map(str, command), "--port", str(port)],
        cwd=cwd,
        env={"PATH": os.defpath, "HOME": os.environ["HOME"], **variables},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        try:
            wait_for(answers, process)
            process.port, process.target = port, f"host://{process.pid}"
            # What a test changes next is then surely later than the start, as clocks round it.
            time.sleep(0.05)
            yield process
        finally:
            os.killpg(process.pid, signal.SIGKILL)
