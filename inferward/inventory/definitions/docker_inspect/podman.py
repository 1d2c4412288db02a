"""Where Podman's description of a container differs from Docker's."""

from collections.abc import Iterator

from inferward.inventory.definitions.documents import items, text

#: What `--init` puts before the command. Docker leaves its own out of Path and Args.
_INITS = ("/run/podman-init", "/dev/init")
#: Stands for the value of a variable that comes from a secret.
HIDDEN_VALUE = "*******"
_DEFAULT_CAPABILITIES = frozenset(
    "CHOWN DAC_OVERRIDE FOWNER FSETID KILL NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID "
    "SYS_CHROOT".split()
)


def is_podmans(container: object) -> bool:
    """Also where it was asked through Docker's API."""
    return text(container, "HostConfig", "Runtime") == "oci"


def own_command(words: list[str], container: object) -> list[str]:
    """`words` are Path and Args."""
    if words[0] in _INITS and words[1:2] == ["--"]:
        return words[2:]
    # A command of one word is given as Path, and again as Args.
    parts = (items(container, "Config", key) for key in ("Entrypoint", "Cmd"))
    count = sum(map(len, parts)) + bool(text(container, "Config", "Entrypoint"))
    return words[:1] if words[1:] == words[:1] and count == 1 else words


def created_with(container: object, option: str) -> Iterator[str]:
    """The values of an option of `podman create`, for what the other fields leave out."""
    words, own = (
        [text(word) or "" for word in items(container, "Config", key)]
        for key in ("CreateCommand", "Cmd")
    )
    # The container's own arguments may be spelled like Podman's options.
    if own and words[-len(own) :] == own:
        words = words[: -len(own)]
    for before, word in zip(["", *words], words, strict=False):
        if before == option or word.startswith(f"{option}="):
            yield word.removeprefix(f"{option}=")


def secret_variables(container: object) -> Iterator[str]:
    for value in created_with(container, "--secret"):
        source, *_ = parts = value.split(",")
        options = dict(part.partition("=")[::2] for part in parts)
        if options.get("type") == "env":
            yield options.get("target") or options.get("source") or source


def as_dropping_all(added: set[str], dropped: set[str]) -> tuple[set[str], set[str]]:
    """Podman reports only the difference from its defaults, so `ALL` comes back as a list."""
    kept = _DEFAULT_CAPABILITIES - dropped
    if len(kept) < len(_DEFAULT_CAPABILITIES) / 2:
        return added | kept, {"ALL"}
    return added, dropped
