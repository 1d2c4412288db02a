"""Generate inferward/domain/flag_tables/vllm.json from the parsers of vLLM's releases.

Unpack the official wheel or sdist of each release into a folder named after its version:

    pip install pydantic regex pyyaml msgspec numpy packaging   # in an environment of its own
    pip install --no-deps --target releases/0.35.0 vllm==0.35.0
    python scripts/vllm_flag_table.py releases/* --cache parsers

The table is rewritten from the releases given, so give all that its `releases_read` lists. Each
takes a few seconds; with `--cache`, only new ones do. vLLM's code runs (see vllm_parser.py).
After adding a release, compare its FlexibleArgumentParser with the previous one's: how arguments
are read is in inferward/inventory/launch/vllm_flags.py, not in the table.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from flag_table import Flags, write_table
from packaging.version import Version

TRAITS = ("nullable", "adds", "unset_is_off")
#: Flags whose choices depend on the platform, or on registries that plugins extend.
EXTENSIBLE = ("device", "quantization", "reasoning-parser", "tool-call-parser")


def described(folder: Path, cache: Path | None) -> list[dict[str, Any]]:
    kept = cache / f"{folder.name}.json" if cache else None
    if kept and kept.exists():
        text = kept.read_text()
    else:
        command = [sys.executable, str(Path(__file__).with_name("vllm_parser.py")), str(folder)]
        text = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        if kept:
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_text(text)
    return list(json.loads(text))


def flags_of(actions: list[dict[str, Any]]) -> Flags:
    flags: dict[str, dict[str, list[str]]] = {}
    spelled = {spelling for action in actions for spelling in action["on"]}
    for action in actions:
        name = action["dest"].replace("_", "-")
        if action.get("clears") and f"--{name}" in spelled:
            flags.setdefault(name, {}).setdefault("off", []).extend(action["on"])
            continue
        if f"--{name}" not in action["on"]:
            name = next(each for each in action["on"] if each.startswith("--"))[2:]
        facts = flags.setdefault(name, {})
        facts["on"] = action["on"]
        facts.setdefault("off", []).extend(action.get("off", []))
        facts["traits"] = [trait for trait in TRAITS if action.get(trait)]
        if "takes" in action:
            facts["takes"] = [action["takes"]]
            facts["kind"] = [action["kind"]] if action["kind"] != "text" else []
            facts["choices"] = [] if name.endswith(EXTENSIBLE) else action.get("choices", [])
    return flags


def main() -> None:
    parser = argparse.ArgumentParser(description="Generate the table of vLLM's flags.")
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--cache", type=Path, help="keeps what each release's parser said")
    arguments = parser.parse_args()
    folders = sorted(arguments.folders, key=lambda folder: Version(folder.name))
    write_table("vllm", {each.name: flags_of(described(each, arguments.cache)) for each in folders})


if __name__ == "__main__":
    main()
