"""A study's memory, the viewer's time to a picture, and the errors of an occlusion's time course.

python bench/study.py [memory] [viewer] [occlusion]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import pandas as pd
from playwright.sync_api import sync_playwright

UNSCATTER = os.environ.get("UNSCATTER_EXECUTABLE", "build/bin/unscatter")


def start(*arguments: object) -> "subprocess.Popen[bytes]":
    command = [UNSCATTER, *map(str, arguments), "--json"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def run(*arguments: object) -> Any:
    return json.loads(start(*arguments).communicate()[0])


def peak_mb(*arguments: object) -> float:
    """GNU time does not count the memory of the process that starts the command."""
    command = ["/usr/bin/time", "--format=%M", UNSCATTER, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return int(done.stderr.split()[-1]) * 1024 / 1e6


def phantom(folder: Path, *flags: object) -> list[object]:
    """Returns the arguments of `invert`."""
    made = run("phantom", *flags, "-o", folder / "scans")
    references = ["--white", made["white"], "--dark", made["dark"]]
    return ["invert", folder / "scans", *references, "-o", folder / "maps"]


def memory(folder: Path) -> None:
    for scans in (20, 200):
        own = folder / str(scans)
        invert = phantom(
            own, "--scene", "occlusion", "--scans", scans, "--pixels", 160, "--lines", 48
        )
        regions = ["regions", own / "maps", "--regions", own / "scans/regions.geojson", "-o", own]
        print(
            f"{scans} scans: invert {peak_mb(*invert):.0f} MB, regions {peak_mb(*regions):.0f} MB"
        )


def forget(folder: Path) -> None:
    """Drops the files from the system's cache."""
    for path in folder.glob("*/*.img"):
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def viewer(folder: Path) -> None:
    run(*phantom(folder, "--pixels", 1600, "--lines", 4000))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path="/usr/bin/chromium")
        for cache in ("cold", "warm") * 3:
            page = browser.new_page(viewport={"width": 1920, "height": 1080})
            if cache == "cold":
                forget(folder)
            began = time.monotonic()
            with start("view", folder / "maps") as view:
                assert view.stdout is not None
                page.goto(json.loads(view.stdout.readline())["address"])
                page.wait_for_function("() => document.querySelector('.raster')?.height > 150")
                shown = time.monotonic() - began
                page.wait_for_function("() => document.querySelector('[aria-busy=false] .raster')")
                whole = time.monotonic() - began
                view.terminate()
            page.close()
            print(
                f"1600 x 4000, {cache}: the map in {shown:.2f} s, the photograph in {whole:.2f} s"
            )


def occlusion(folder: Path) -> None:
    for melanin in (3, 8, 18, 30):
        run(*phantom(folder, "--scene", "occlusion", "--melanin", melanin))
        run("regions", folder / "maps", "--regions", folder / "scans/regions.geojson", "-o", folder)
        found = pd.read_csv(folder / "regions.csv").query("map == 'oxygen_saturation'")
        table = found.merge(pd.read_csv(folder / "scans/truth.csv"), on=["scan", "region"])
        for region, rows in table.groupby("region"):
            true = rows["oxygen_saturation"] - rows["oxygen_saturation"].iloc[0]
            errors = [100 * (rows[each] - true).abs().max() for each in ("fit_change", "change")]
            print(
                f"melanin {melanin}, {region}: falls {-100 * true.min():.0f} points; largest error "
                f"{errors[0]:.1f} of fit_change, {errors[1]:.1f} of change"
            )


if __name__ == "__main__":
    parts = {"memory": memory, "viewer": viewer, "occlusion": occlusion}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
