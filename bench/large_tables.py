"""Time and peak memory of reading large tables of spectra, in each layout and at two sizes.

python bench/large_tables.py
"""

import itertools
import math
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

UNSCATTER = os.environ.get("UNSCATTER_EXECUTABLE", "build/bin/unscatter")
MOST_BYTES = 256 * 2**20


def cells(count: int) -> list[str]:
    return [f"{0.3 + 0.1 * math.sin(i / 7):.4f}" for i in range(count)]


def in_rows(size: int, bands: int = 100) -> Iterator[str]:
    yield "id," + ",".join(str(400 + 400 * band // bands) for band in range(bands))
    values = ",".join(cells(bands))
    yield from (f"s{spectrum},{values}" for spectrum in itertools.count())


def in_columns(size: int) -> Iterator[str]:
    spectra = size // (7 * 1000)
    yield "nm," + ",".join(f"s{spectrum}" for spectrum in range(spectra))
    for band, value in enumerate(cells(1000)):
        yield f"{400 + band / 2}" + f",{value}" * spectra


def in_long_form(size: int) -> Iterator[str]:
    yield "site,nm,reflectance"
    values = cells(100)
    for spectrum in itertools.count():
        yield from (f"s{spectrum},{400 + 4 * band},{each}" for band, each in enumerate(values))


def measure(lines: Iterator[str], size: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        with path.open("w") as file:
            for line in lines:
                size -= len(line) + 1
                if size < 0:
                    break
                file.write(line + "\n")
        start = time.perf_counter()
        process = subprocess.Popen([UNSCATTER, "info", path], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        return f"{time.perf_counter() - start:6.2f} s {usage.ru_maxrss / 1024:6.0f} MB"


def main() -> None:
    layouts: dict[str, Callable[[int], Iterator[str]]] = {
        "rows of 100 bands": in_rows,
        "rows of 10 bands": lambda size: in_rows(size, bands=10),
        "columns of 1,000 bands": in_columns,
        "one value to a line": in_long_form,
    }
    print(f"{'':24}{'25.6 MB':>18}{'256 MB':>22}")
    for name, lines in layouts.items():
        figures = [measure(lines(size), size) for size in (MOST_BYTES // 10, MOST_BYTES)]
        print(f"{name:24}{'    '.join(figures)}", flush=True)


if __name__ == "__main__":
    main()
