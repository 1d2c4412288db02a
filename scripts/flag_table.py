"""Write what each release says of its flags as the table that inferward/domain/flags.py reads."""

import json
from collections.abc import Mapping
from itertools import groupby
from pathlib import Path
from typing import TypeAlias

TABLES = Path(__file__).parents[1] / "inferward/domain/flag_tables"

#: One release's flags by name, each as facts: {"on": ["-tp", ...], "takes": ["1"]}.
Flags: TypeAlias = Mapping[str, Mapping[str, list[str]]]


def write_table(engine: str, releases: Mapping[str, Flags]) -> None:
    """`releases` runs from oldest to newest."""
    lines = []
    for name in sorted({name for flags in releases.values() for name in flags}):
        holders: dict[tuple[str, str], set[str]] = {}
        for release, flags in releases.items():
            for key, items in flags.get(name, {}).items():
                for item in items:
                    holders.setdefault((key, item), set()).add(release)
        by_span: dict[str, dict[str, list[str]]] = {}
        for (key, item), holding in holders.items():
            by_span.setdefault(spans(holding, list(releases)), {}).setdefault(key, []).append(item)
        facts = {
            span: {key: " ".join(items) for key, items in keys.items()}
            for span, keys in by_span.items()
        }
        lines.append(f"{json.dumps(name)}: {json.dumps(facts)}")
    body = ",\n".join(lines)
    text = f'{{"releases_read": {json.dumps(list(releases))},\n"flags": {{\n{body}\n}}}}\n'
    (TABLES / f"{engine}.json").write_text(text)
    print(f"{engine}: {len(lines)} flags from {len(releases)} releases")


def spans(holding: set[str], releases: list[str]) -> str:
    """Runs of releases: "0.5.0..0.8.5 0.10.0..". An open end is the newest that was read."""
    runs = [list(run) for holds, run in groupby(releases, holding.__contains__) if holds]
    return " ".join(f"{run[0]}..{'' if run[-1] == releases[-1] else run[-1]}" for run in runs)
