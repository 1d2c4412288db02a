"""Limits on what an image may make us read. All are far above real images."""

from inferward.domain.errors import BadInputError

MAX_ENTRIES = 2_000_000
MAX_LAYERS = 1_000
MAX_PATH = 4_096
#: All the names in one layer together; and all the paths of the merged image's folders.
MAX_NAME_BYTES = 256 << 20
MAX_TAR_METADATA = 1 << 20
MAX_LINK_DEPTH = 40
MAX_MANIFEST = 16 << 20
MAX_INDEX_DEPTH = 8
MAX_DESCRIPTORS = 1_000
#: The files of an image archive, and its JSON files together where it is read as a stream.
MAX_MEMBERS = 100_000
MAX_DOCUMENTS = 64 << 20
#: A wrapper script or configuration file.
MAX_NAMED_FILE = 1 << 20
#: Files kept from one layer in case the launch names them.
MAX_KEPT_BYTES = 16 << 20
MAX_FACTS = 100_000

INFLATED_ALLOWANCE = 16 << 30
MAX_INFLATION_RATIO = 250
MAX_INFLATED = 2 << 40


def check_entries(count: int) -> None:
    if count > MAX_ENTRIES:
        raise BadInputError(f"it holds more than the limit of {MAX_ENTRIES:,} entries")


def max_inflated(stored_size: int | None) -> int:
    """Real layers inflate two to five times; only a run of zeros comes near the ratio."""
    if stored_size is None:
        return MAX_INFLATED
    return min(MAX_INFLATED, max(INFLATED_ALLOWANCE, stored_size * MAX_INFLATION_RATIO))
