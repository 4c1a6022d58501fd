"""Fails if the sources that are named break the layout of docs/architecture.md."""

import re
import sys
from collections import Counter
from pathlib import Path, PurePath

MOST_FILES = 30
FOUNDATIONS = ["core/base", "core/numerics", "core/optics", "core/device"]

# What each folder may include besides itself. A folder's row holds for those inside it.
ARROWS = {
    "core/base": [],
    "core/numerics": ["core/base"],
    "core/optics": ["core/base", "core/numerics"],
    "core/device": ["core/base", "core/numerics"],
    "core/imaging": FOUNDATIONS,
    "core/mcml": FOUNDATIONS,
    "core/ordinates": FOUNDATIONS,
    "core/droplets": FOUNDATIONS,
    "core/superres": FOUNDATIONS,
    "core/skin": [*FOUNDATIONS, "core/imaging", "core/mcml"],
    "core/engine.h": ["core/device", "core/mcml"],
    "cpu": ["core"],
    "gpu": ["core"],
    "formats": ["core"],
    "figures": ["core"],
    "proto": [],
    "client": ["proto"],
    "wire": ["core", "proto"],
    "server": ["core", "proto", "wire"],
    "cli": ["client", "core", "cpu", "figures", "formats", "gpu", "proto", "server", "wire"],
    "examples": ["client", "proto"],
}


def included_by(source: PurePath) -> list[PurePath]:
    """The project's own headers, by their paths from its root."""
    headers = []
    for name in re.findall(r'^#include "(.+/.+)"', Path(source).read_text(), re.MULTILINE):
        if name.startswith("unscatter/"):
            name = (
                f"client/include/{name}"
                if Path("client/include", name).exists()
                else f"proto/{name}"
            )
        headers.append(PurePath(name))
    return headers


def faults_of(sources: list[PurePath]) -> list[str]:
    sizes = Counter(source.parent for source in sources)
    faults = [f"{folder} has {n} source files" for folder, n in sizes.items() if n > MOST_FILES]
    uses = set()
    for source in sources:
        if source.is_relative_to("tests"):
            continue
        row = next((folder for folder in ARROWS if source.is_relative_to(folder)), None)
        if row is None:
            faults.append(f"{source} lies in a folder that has no row in ARROWS")
            continue
        for header in included_by(source):
            uses.add((source.parent, header.parent))
            if not any(header.is_relative_to(folder) for folder in [row, *ARROWS[row]]):
                faults.append(f"{source} includes {header}, against the arrows")
    return faults + [f"{a} and {b} include each other" for a, b in uses if a < b and (b, a) in uses]


if __name__ == "__main__":
    sys.exit("\n".join(faults_of([PurePath(name) for name in sys.argv[1:]])) or None)
