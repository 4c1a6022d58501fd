"""How well unscatter-mpi shares a run on this machine, which needs two idle cores or more.

python bench/mpi_scaling.py [--bin build/bin] [--seconds 4] [--repeats 5] [--gpu]
"""

import argparse
import contextlib
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# Five layers of skin at 633 nm, from table 1 of Jiang et al. 2012.
SKIN = """1.0
1
skin.mco A
1000
0.002 0.01
256 256 30
5
1
1.5 4.3 107 0.79 0.01
1.4 2.7 187 0.82 0.02
1.4 3.3 192 0.82 0.02
1.4 2.7 187 0.82 0.09
1.4 3.4 194 0.82 0.06
1
"""
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
CORES = sorted(os.sched_getaffinity(0))


@dataclass
class Timing:
    seconds: float
    ranks: str


@dataclass
class Bench:
    programs: Path
    folder: Path
    photons: int

    def job(self) -> list[str]:
        return ["skin.mci", "--seed", "1", "--totals-only", "--photons", str(self.photons)]

    def time(self, command: list[str]) -> Timing:
        """By the program's own clock, which leaves out the start of MPI and of the device."""
        done = subprocess.run(command, cwd=self.folder, check=True, text=True, capture_output=True)
        return Timing(float(re.findall(r"photons in (\S+) s", done.stdout)[0]), done.stderr)

    def alone(self, device: str, cores: list[int]) -> Timing:
        program = [str(self.programs / "unscatter"), "mcml", *self.job(), "--device", device]
        return self.time(["taskset", "-c", ",".join(map(str, cores)), *program])

    def ranks(self, *places: tuple[str, int]) -> Timing:
        """A rank of one thread for each device and core."""
        command = list(MPIRUN)
        for device, core in places:
            command += ["-n", "1", "taskset", "-c", str(core), str(self.programs / "unscatter-mpi")]
            command += [*self.job(), "--device", device, "--threads", "1", "--timings", ":"]
        return self.time(command[:-1])


@contextlib.contextmanager
def slowed(core: int) -> Iterator[None]:
    """Leaves a quarter of the core. The loops end by themselves if this program is killed."""
    loop = f"import os\nwhile os.getppid() == {os.getpid()}: sum(range(10000))"
    command = ["taskset", "-c", str(core), sys.executable, "-c", loop]
    loops = [subprocess.Popen(command) for _ in range(3)]
    try:
        yield
    finally:
        for each in loops:
            each.kill()
            each.wait()


def on_cpu(bench: Bench) -> dict[str, float]:
    first, second = ("cpu", CORES[0]), ("cpu", CORES[-1])
    one = bench.ranks(first).seconds
    two = bench.ranks(first, second)
    print(two.ranks, file=sys.stderr)
    figures = {
        "one rank, photons/s": bench.photons / one,
        "one rank's time over unscatter mcml's": one / bench.alone("cpu", CORES[:1]).seconds,
        "two ranks' speed over one's": one / two.seconds,
    }
    with slowed(CORES[-1]):
        slow = 4 * Bench(bench.programs, bench.folder, bench.photons // 4).ranks(second).seconds
        ideal = 1 / (1 / one + 1 / slow)
        return figures | {
            "the slowed rank's speed over the other's": one / slow,
            "time over the ideal, rank 1 slowed": bench.ranks(first, second).seconds / ideal,
            "time over the ideal, rank 0 slowed": bench.ranks(second, first).seconds / ideal,
        }


def on_gpu(bench: Bench) -> dict[str, float]:
    card = ("cuda", CORES[0])
    one = bench.ranks(card)
    mixed = bench.ranks(card, *(("cpu", core) for core in CORES[1:]))
    print(one.ranks, mixed.ranks, sep="", file=sys.stderr)
    return {
        "one rank, photons/s": bench.photons / one.seconds,
        "one rank's time over unscatter mcml's": one.seconds / bench.alone("cuda", CORES).seconds,
        "time with CPU ranks over time without": mixed.seconds / one.seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("build/bin"))
    parser.add_argument("--seconds", type=float, default=4, help="for one rank")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--gpu", action="store_true")
    flags = parser.parse_args()
    device, measure, trial = ("cuda", on_gpu, 10**9) if flags.gpu else ("cpu", on_cpu, 10**5)

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "skin.mci").write_text(SKIN)
        bench = Bench(flags.bin.resolve(), Path(folder), trial)
        bench.photons = round(trial * flags.seconds / bench.ranks((device, CORES[0])).seconds)
        repeats = [measure(bench) for _ in range(flags.repeats)]
    print(f"{bench.photons} photons; the median of {flags.repeats}, and the range")
    for name in repeats[0]:
        values = [figures[name] for figures in repeats]
        print(f"{name}: {statistics.median(values):.4g} ({min(values):.4g} to {max(values):.4g})")


if __name__ == "__main__":
    main()
