"""Bytes from outside as text, however an editor saved them."""

import codecs


def decode(content: bytes) -> str:
    """UTF-8 or UTF-16, with or without a byte-order mark, else Windows-1252; any line ends."""
    if content.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        encoding = "utf-32"
    elif content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif len(content) > 3 and content[1] == content[3] == 0:
        encoding = "utf-16-le"
    elif len(content) > 3 and content[0] == content[2] == 0:
        encoding = "utf-16-be"
    else:
        encoding = "utf-8-sig"
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError:
        text = content.decode("cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")
