"""The TCP ports that processes listen on."""

import ipaddress
import struct
from collections.abc import Sequence

from inferward.inventory.live.host.procfs import Process

_LISTEN = "0A"


def listening(processes: Sequence[Process]) -> list[tuple[int, str]]:
    """Ports with their addresses, in the first process's network namespace."""
    opened = frozenset[str]().union(*(each.opened for each in processes))
    tables = (processes[0].read(f"net/{name}") or "" for name in ("tcp", "tcp6") if opened)
    rows = (line.split() for table in tables for line in table.splitlines()[1:])
    own = (row[1] for row in rows if row[3] == _LISTEN and f"socket:[{row[9]}]" in opened)
    return sorted({(int(each[-4:], 16), _address(each[:-5])) for each in own})


def _address(digits: str) -> str:
    """The kernel prints each four bytes as a number in the machine's own order."""
    words = (int(digits[at : at + 8], 16) for at in range(0, len(digits), 8))
    address = ipaddress.ip_address(b"".join(struct.pack("=I", word) for word in words))
    return str(getattr(address, "ipv4_mapped", None) or address)
