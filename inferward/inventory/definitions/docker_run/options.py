"""Cut the words of `docker run` into its options, its image and the container's arguments."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from inferward.domain.errors import BadInputError
from inferward.domain.missing import Missing
from inferward.inventory.definitions.docker_syntax.cutting import (
    after,
    assignment,
    known_start,
)
from inferward.inventory.images.reference import Reference
from inferward.inventory.launch.shell.state import Field, plain

PROGRAMS = r"docker|podman|nerdctl|nvidia-docker|podman-remote"
#: The name under which an unresolved word among the options is listed.
UNREAD = ""

_SWITCHES = frozenset(
    """detach disable-content-trust env-host help http-proxy init insecure-registry interactive
    no-healthcheck no-hostname no-hosts oom-kill-disable passwd privileged publish-all quiet
    read-only read-only-tmpfs replace rm rmi rootfs sig-proxy tls-verify tty unsetenv-all
    use-api-socket""".split()
)
_VALUED = frozenset(
    """add-host annotation arch attach authfile blkio-weight blkio-weight-device cap-add cap-drop
    cert-dir cgroup-conf cgroup-parent cgroupns cgroups chrootdirs cidfile conmon-pidfile
    cosign-certificate-identity cosign-certificate-identity-regexp cosign-certificate-oidc-issuer
    cosign-certificate-oidc-issuer-regexp cosign-key cpu-count cpu-percent cpu-period cpu-quota
    cpu-rt-period cpu-rt-runtime cpu-shares cpus cpuset-cpus cpuset-mems creds decryption-key
    detach-keys device device-cgroup-rule device-read-bps device-read-iops device-write-bps
    device-write-iops dns dns-opt dns-option dns-search domainname entrypoint env env-file
    env-merge expose gidmap gpus group-add group-entry health-cmd health-interval
    health-log-destination health-max-log-count health-max-log-size health-on-failure
    health-retries health-start-interval health-start-period health-startup-cmd
    health-startup-interval health-startup-retries health-startup-success health-startup-timeout
    health-timeout hostname hosts-file hostuser image-volume init-binary init-ctr init-path
    io-maxbandwidth io-maxiops ip ip6 ipc ipfs-address isolation kernel-memory label label-file
    link link-local-ip log-driver log-opt mac-address memory memory-reservation memory-swap
    memory-swappiness mount name net-alias network network-alias oom-score-adj os passwd-entry
    personality pid pidfile pids-limit platform pod pod-id-file preserve-fd preserve-fds publish
    pull rdt-class requires restart retry retry-delay runtime sdnotify seccomp-policy secret
    security-opt shm-size shm-size-systemd signature-policy stop-signal stop-timeout storage-opt
    subgidname subuidname sysctl systemd timeout tmpfs tz uidmap ulimit umask unsetenv user userns
    uts variant verify volume volume-driver volumes-from workdir""".split()
)
#: The program's own options, which podman and nerdctl also take after `run`.
_OWN_SWITCHES = frozenset(
    "debug debug-full experimental noout remote syslog tls tlsverify transient-store".split()
)
_OWN_VALUED = frozenset(
    """address cdi-spec-dir cgroup-manager cni-netconfpath cni-path config conmon connection context
    data-root events-backend hooks-dir host hosts-dir identity imagestore log-level module
    namespace network-cmd-path network-config-dir out root runroot runtime-flag snapshotter ssh
    storage-driver tlscacert tlscert tlskey tmpdir url volumepath""".split()
)
_SHORT = dict(
    zip(
        "acdehilmpPqtuvw",
        """attach cpu-shares detach env hostname interactive label memory publish publish-all quiet
        tty user volume workdir""".split(),
        strict=True,
    )
)
_OWN_SHORT = {"D": "debug", "r": "remote", **dict.fromkeys("acHln", "host")}
_SUDO_VALUED = re.compile(r"-\w*[ugCDhpRrTtU]|--(user|group|chdir|host|prompt)")
_NAMES_OPTIONS = re.compile(r"(?i)arg|opt|flag|param|mount|volume|env|port|gpu|device|[@*]")
_NAMES_IMAGE = re.compile(r"(?i)(image|img)(_?(name|tag|ref|id|ur[il]))?\W*$")


@dataclass(frozen=True)
class RunCommand:
    program: str
    #: In their order, by long name.
    options: tuple[tuple[str, Field], ...] = field(repr=False)
    image: Field
    arguments: tuple[Field, ...] = field(repr=False)
    #: Whether `sudo` stands between the program and its caller's variables.
    loses_variables: bool

    def every(self, name: str) -> list[Field]:
        return [value for option, value in self.options if option == name]

    def last(self, name: str) -> Field | None:
        return next(reversed(self.every(name)), None)

    @property
    def unread(self) -> Missing | None:
        words = self.every(UNREAD)
        why = words[0].word.missing if words else None
        return why and Missing(f"{why.what}, among the options of {self.program}", why.settle)


def read_command(
    words: Sequence[Field], verbs: tuple[str, ...] = ("run", "create")
) -> RunCommand | None:
    """None where the words are another command, or only ask for help.

    `exec` is of the same form, with the container in the image's place.
    """
    rest = list(words)
    loses_variables = _skip_sudo(rest)
    program = _program(rest.pop(0)) if rest else None
    if program is None:
        return None
    options: list[tuple[str, Field]] = []
    try:
        while rest and (known_start(rest[0]).startswith("-") or rest[0].word.missing):
            word = rest.pop(0)
            options += _read_option(word, rest, _OWN_SHORT) if known_start(word) else []
    except BadInputError:
        if any(word.known in verbs for word in rest):
            raise
    if rest and rest[0].known == "container":
        del rest[0]
    if not rest or rest.pop(0).known not in verbs:
        return None
    options += _read_options(rest, has_image="run" in verbs)
    if any(name == "help" for name, _ in options):
        return None
    if not rest:
        raise BadInputError(f"{program} run names no image; give the whole command")
    return RunCommand(program, tuple(options), rest[0], tuple(rest[1:]), loses_variables)


def _program(word: Field) -> str | None:
    text = posixpath.basename(word.word.text)
    if word.known is None and re.search(r"(?i)docker|podman|engine|runtime|container", text):
        return "docker"
    match = re.fullmatch(rf"({PROGRAMS})(\.exe)?", text)
    return match[1].removeprefix("nvidia-").removesuffix("-remote") if match else None


def _skip_sudo(rest: list[Field]) -> bool:
    if not rest or posixpath.basename(rest[0].word.text) not in ("sudo", "doas"):
        return False
    del rest[0]
    while rest and re.match(r"-|\w+=", text := rest[0].word.text):
        del rest[: 2 if _SUDO_VALUED.fullmatch(text) else 1]
    return True


def _read_options(rest: list[Field], *, has_image: bool) -> list[tuple[str, Field]]:
    options: list[tuple[str, Field]] = []
    while rest:
        word = rest[0]
        if word.known == "--":
            del rest[0]
            break
        if known_start(word).startswith("-"):
            options += _read_option(rest.pop(0), rest, _SHORT)
        elif has_image and word.known is None and not _is_image(word, rest[1:]):
            options.append((UNREAD, rest.pop(0)))
        else:
            break
    return options


def _read_option(word: Field, rest: list[Field], short: dict[str, str]) -> list[tuple[str, Field]]:
    start, switched_on = known_start(word), Field(plain("true"))
    if start.startswith("--"):
        written, value = assignment(after(word, 2))
        name = "network" if written.known == "net" else written.known
        if name is None:
            return [(UNREAD, word)]
        if value is not None or name in _SWITCHES or name in _OWN_SWITCHES:
            return [(name, switched_on if value is None else value)]
        if name in _VALUED or name in _OWN_VALUED:
            return [(name, _value(name, rest))]
        if rest and known_start(rest[0]).startswith("-"):
            return []
        raise _unknown(f"--{name}")
    options: list[tuple[str, Field]] = []
    for at, letter in enumerate(start[1:], start=2):
        if letter not in short:
            raise _unknown(f"-{letter}")
        name = short[letter]
        if start[at : at + 1] == "=":
            return [*options, (name, after(word, at + 1))]
        if name not in _SWITCHES and name not in _OWN_SWITCHES:
            attached = after(word, at)
            return [*options, (name, attached if attached.word.text else _value(name, rest))]
        options.append((name, switched_on))
    return [*options, (UNREAD, word)] if word.known is None else options


def _value(name: str, rest: list[Field]) -> Field:
    if not rest:
        raise BadInputError(f"the option --{name} has no value; give the whole command")
    return rest.pop(0)


def _unknown(option: str) -> BadInputError:
    name = re.split(r"[^\w-]", option)[0][:40]
    return BadInputError(
        f"{name} stands before the image, but is no known option of docker run; "
        "move it behind the image, or write it as --NAME=VALUE"
    )


def _is_image(word: Field, following: Sequence[Field]) -> bool:
    """Whether an unresolved word stands for the image, and not for more options."""
    is_composed = any(re.search("[/:@]", part.text) for part in word.text if not part.missing)
    if is_composed or not following or _NAMES_IMAGE.search(word.word.text):
        return True
    upcoming = following[0].word.text
    if upcoming.startswith("--"):
        return upcoming[2:].partition("=")[0] not in _VALUED | _SWITCHES | {"net"}
    if _NAMES_OPTIONS.search(word.word.text) or following[0].known is None:
        return False
    if upcoming.startswith("-"):
        # `-m` and `-c` are far more often llama.cpp's model and context.
        return not re.fullmatch(r"-[ditP]*[epuvw]?", upcoming)
    return not (re.search("[/:]", upcoming) and Reference.parse(upcoming))
