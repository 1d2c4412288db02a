"""Small real ELF files, and what a detector finds in layers of them."""

import subprocess
import tempfile
from functools import cache
from pathlib import Path

from inferward.inventory.detectors.detector import Contents
from tests.support.layers import Symlink, filesystem_of
from tests.support.programs import conda_environment, program


@cache
def compiled(source, *options):
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "out")
        subprocess.run(
            [program("gcc"), "-xc", "-", "-o", output, *options],
            input=f"{source}\nint main(void) {{ return 0; }}\n".encode(),
            check=True,
        )
        return output.read_bytes()


def numbered(number, commit="0000000", *options, strings=()):
    """A binary that defines llama.cpp's build information, and holds these strings."""
    texts = "".join(f'"{text}",' for text in strings)
    return compiled(
        f'int LLAMA_BUILD_NUMBER = {number}; const char *LLAMA_COMMIT = "{commit}";'
        f"const char *strings[] = {{{texts} 0}};",
        *options,
    )


def conda_files(name, *patterns, prefix="/opt/conda"):
    """Files of a real environment, as a layer."""
    root = conda_environment(name)
    return {
        f"{prefix}/{path.relative_to(root)}": (
            Symlink(str(path.readlink())) if path.is_symlink() else path.read_bytes()
        )
        for pattern in patterns
        for path in root.glob(pattern)
    }


def detected(detector, *layers, env=None, components=()):
    files = filesystem_of(*layers, readers=detector.readers)
    return list(detector.detect(Contents(files, env or {}, tuple(components))))
