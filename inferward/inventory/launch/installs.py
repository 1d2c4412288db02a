"""What a package manager, run as the container starts, may do to the image's packages."""

import re
from collections.abc import Sequence

from inferward.domain.missing import Missing
from inferward.inventory.launch.shell.state import Field, State

#: Stands for packages other than the engines, in `State.replaced`.
OTHER_PACKAGES = ""

_INSTALLERS = re.compile(r"pip[\d.]*|pipx|uv|conda|mamba|micromamba|poetry|pdm|pixi|make")
_SYSTEM_INSTALLERS = re.compile(r"apt(-get)?|(micro)?dnf|yum|apk")
_ACTIONS = ("install", "uninstall", "add", "sync", "update", "upgrade", "create")
_WHOLE_PROJECT = ("poetry", "pdm", "pixi", "make")
_ENGINE = re.compile(r"vllm|sglang|litellm|ollama|(?P<llama>llama[-_.]cpp|libllama)")
#: Their value is no package.
_PLACE_OPTION = re.compile(
    r"-[ifpt]|--(index|index-url|extra-index-url|find-links|python|cache-dir|target|prefix)"
)
#: Libraries that are often installed from an address, and bring no engine with them.
_LIBRARY = re.compile(
    r".*/(transformers|accelerate|tokenizers|peft|diffusers|flash[\w-]*|deepgemm|torch\w*)\b[^/]*"
)


def after_install(name: str, arguments: Sequence[Field], state: State) -> State | None:
    """None where the command installs nothing."""
    texts = [argument.word.text for argument in arguments]
    action = next((at for at, text in enumerate(texts) if text in (*_ACTIONS, "run")), None)
    is_system = _SYSTEM_INSTALLERS.fullmatch(name)
    if action is None or texts[action] == "run" or not (is_system or _INSTALLERS.fullmatch(name)):
        return None
    why = Missing(
        f"what {name} installs as the container starts",
        "install it when the image is built, or scan the running environment's folder",
    )
    state = state.replacing(OTHER_PACKAGES, why).finished(None)
    letters = "".join(text for text in texts if re.fullmatch(r"-[A-Za-z]+", text))
    from_list = "r" in letters or any(re.match(r"-r\S|--(requirement|file)", t) for t in texts)
    if not is_system and (from_list or texts[action] == "sync" or name in _WHOLE_PROJECT):
        return state.replacing("*", why)
    forces = bool(is_system or {"U", "I", "e"} & set(letters)) or texts[action] != "install"
    forces = forces or any(re.match("--(upg|force|rein|ignore-inst|edit)", t) for t in texts)
    for before, argument in zip(texts[action:], arguments[action + 1 :], strict=False):
        text = argument.word.text.lower()
        if _PLACE_OPTION.fullmatch(before) or text.startswith("-") or _LIBRARY.fullmatch(text):
            continue
        # A file, a folder or an address can hold any package.
        is_file = re.search(r"^\.|/|\.(whl|zip|tar\.gz)$", text)
        if not is_system and (argument.word.missing or is_file):
            return state.replacing("*", why)
        # A bare name that is installed already, as in `vllm[audio]`, is left as it is.
        if (engine := _ENGINE.match(text)) and (forces or not re.fullmatch(r"\w+(\[.*\])?", text)):
            state = state.replacing("llama.cpp" if engine["llama"] else engine[0], why)
    return state
