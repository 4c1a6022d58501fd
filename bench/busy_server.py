"""How a server that is busy planning treats a camera and a deadline, and how commands spread.

python bench/busy_server.py
"""

import contextlib
import json
import os
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import unscatter

UNSCATTER = os.environ.get("UNSCATTER_EXECUTABLE", "build/bin/unscatter")
NM = np.linspace(400, 1000, 160)


@contextlib.contextmanager
def served(*flags: str) -> Iterator[tuple[str, subprocess.Popen[bytes]]]:
    ports = ["--listen", "127.0.0.1:0", "--metrics", "127.0.0.1:0"]
    command = [UNSCATTER, "serve", *ports, "--json", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            assert process.stdout
            yield json.loads(process.stdout.readline())["listen"], process
        finally:
            process.terminate()


def first_line_beside_planning(address: str) -> None:
    def fit_with_a_new_table(number: int) -> None:
        with unscatter.connect(address) as own:
            own.fit(NM, skin, refractive_index=1.3 + 0.002 * number)

    with unscatter.connect(address) as server, ThreadPoolExecutor(16) as pool:
        skin = server.spectrum(NM).reflectance
        for trial, index in enumerate((1.4, 1.39)):
            fits = [pool.submit(fit_with_a_new_table, 16 * trial + i) for i in range(16)]
            while len(server.status().jobs) < 12 and not fits[0].done():
                time.sleep(0.01)
            start = time.perf_counter()
            next(server.invert_lines([np.tile(skin, (1600, 1))], NM, refractive_index=index))
            kind = "a new table of its own" if trial else "the default table"
            print(
                f"first line beside 16 new tables, with {kind}: {time.perf_counter() - start:.2f} s"
            )
            for fit in fits:
                fit.result()


def time_past_a_deadline(address: str) -> None:
    with unscatter.connect(address) as server:
        nm = np.linspace(450, 800, 4096)
        worst = 0.0
        for timeout in (0.05, 0.2, 0.5, 1, 2):
            with contextlib.suppress(unscatter.DeadlineExceeded):
                server.fit(nm, np.full(4096, 0.3), fwhm_nm=99 - timeout, timeout=timeout)
            start = time.perf_counter()
            while server.status().jobs:
                time.sleep(0.002)
            worst = max(worst, time.perf_counter() - start)
        print(f"longest that a fit of 4,096 wide bands runs past its deadline: {worst:.2f} s")


def spread_of_commands() -> None:
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(served("--max-jobs", "1")) for _ in range(3)]
        address = ",".join(each for each, _ in servers)
        command = [UNSCATTER, "spectrum", "--solver", "montecarlo", "--wavelengths", "500:501:1"]
        command += ["--photons", "500", "--server", address]

        def failures(count: int) -> int:
            runs = (subprocess.run(command, capture_output=True) for _ in range(count))
            return sum(each.returncode != 0 for each in runs)

        failures(60)
        print(
            "60 commands went to:",
            [unscatter.connect(each).status().photons // 1000 for each, _ in servers],
        )
        with ThreadPoolExecutor(2) as pool:
            print("refused, of 60 sent two at a time:", sum(pool.map(failures, (30, 30))))
            during = pool.submit(failures, 30)
            time.sleep(0.2)
            servers[0][1].terminate()
            print("failed, of 30 while one server drains:", during.result())


if __name__ == "__main__":
    with served() as (one, _):
        first_line_beside_planning(one)
        time_past_a_deadline(one)
    spread_of_commands()
