"""What a package manager, run as the container starts, may do to the image's packages."""

import re
from collections.abc import Sequence

from inferward.domain.component import ENGINES
from inferward.domain.missing import Missing
from inferward.inventory.launch.shell.state import Field, State

#: Stands for packages other than the engines, in `State.replaced`.
OTHER_PACKAGES = ""

_INSTALLERS = re.compile(r"pip[\d.]*|uv|conda|mamba|micromamba|poetry|apt(-get)?|dnf|yum|apk")
_ACTIONS = frozenset({"install", "add", "sync", "update", "upgrade"})
_FOLDER_OPTIONS = (
    "--index",
    "-i",
    "--extra-index",
    "--find-links",
    "-f",
    "--python",
    "--cache-dir",
)


def after_install(name: str, arguments: Sequence[Field], state: State) -> State | None:
    """None where the command installs nothing."""
    words = [field.word for field in arguments]
    action = next((at for at, word in enumerate(words[:4]) if word.text in _ACTIONS), None)
    if action is None or not _INSTALLERS.fullmatch(name):
        return None
    why = Missing(
        f"what {name} installs as the container starts",
        "install it when the image is built, or scan the running environment's folder",
    )
    state = state.replacing(OTHER_PACKAGES, why).finished(None)
    if not name.startswith(("pip", "uv", "conda", "mamba", "micromamba", "poetry")):
        return state
    texts = [word.text.lower() for word in words]
    upgrades = any(
        t in ("-u", "update", "upgrade") or re.match("--(upg|force|rein)", t) for t in texts
    )
    for before, word in zip(words[action:], words[action + 1 :], strict=False):
        text = word.text.lower()
        if before.text.startswith(_FOLDER_OPTIONS) and "=" not in before.text:
            continue
        # A file, a folder or an address can hold any package.
        if (
            word.missing
            or text.startswith(("-r", "--req", "."))
            or re.search(r"^[^-].*/|^/|\.whl", text)
        ):
            return state.replacing("*", why)
        package = re.split(r"[^\w.-]", text)[0].replace("_", "-")
        engine = "llama.cpp" if package == "llama-cpp-python" else package.partition("-")[0]
        # A bare name that is installed already, as in `vllm[audio]`, is left as it is.
        if engine in ENGINES and (upgrades or re.search("[=<>@]", text) or package != engine):
            state = state.replacing(engine, why)
    return state.replacing("*", why) if words[action].text == "sync" else state
