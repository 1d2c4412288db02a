"""Linux's capabilities, as the privileges of a process outside any container."""

from collections.abc import Set

from inferward.domain.surroundings import Privileges

#: In the order of their bits.
NAMES = tuple(
    """CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID KILL SETGID SETUID SETPCAP LINUX_IMMUTABLE
    NET_BIND_SERVICE NET_BROADCAST NET_ADMIN NET_RAW IPC_LOCK IPC_OWNER SYS_MODULE SYS_RAWIO
    SYS_CHROOT SYS_PTRACE SYS_PACCT SYS_ADMIN SYS_BOOT SYS_NICE SYS_RESOURCE SYS_TIME
    SYS_TTY_CONFIG MKNOD LEASE AUDIT_WRITE AUDIT_CONTROL SETFCAP MAC_OVERRIDE MAC_ADMIN SYSLOG
    WAKE_ALARM BLOCK_SUSPEND AUDIT_READ PERFMON BPF CHECKPOINT_RESTORE""".split()
)
EVERY = frozenset(NAMES)


def privileges_of(held: Set[str], bounding: Set[str]) -> Privileges:
    """In a container's terms, so that "drop ALL and add these" reads the same for both."""

    def listed(names: Set[str]) -> tuple[str, ...]:
        return ("ALL",) if names == EVERY else tuple(sorted(names))

    is_confined = bounding <= held and "SYS_ADMIN" not in held
    return Privileges(
        privileged="SYS_ADMIN" in held,
        # Root holds all but those that were dropped.
        capabilities_added=listed(EVERY if held == bounding and not is_confined else held),
        capabilities_dropped=listed(EVERY if is_confined else EVERY - bounding),
    )
