"""The least that reading an image can take: inflate its layers on one thread, and nothing else."""

import sys
from pathlib import Path

from isal import igzip_lib

CHUNK = 1 << 18
#: The reference image's gzip headers have no optional fields.
GZIP_HEADER = 10

for path in sys.argv[1:]:
    inflater = igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_DEFLATE)
    with Path(path).open("rb", buffering=0) as layer:
        layer.seek(GZIP_HEADER)
        while not inflater.eof:
            inflater.decompress(layer.read(CHUNK) if inflater.needs_input else b"", CHUNK)
