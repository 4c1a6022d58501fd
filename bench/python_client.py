"""What the Python client costs: its rate of lines, and what it adds to a small unary call.

python bench/python_client.py
"""

import itertools
import statistics
import time
from collections.abc import Callable

import numpy as np

import unscatter
from unscatter._wire import message, message_type, to_array

WAVELENGTHS_NM = np.linspace(400, 1000, 160)


def median_ms(call: Callable[[], object]) -> float:
    times = []
    for _ in range(1000):
        start = time.perf_counter()
        call()
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times)


def time_a_fit(server: unscatter.Server, reflectance: np.typing.NDArray[np.float64]) -> None:
    fit = server.fit(WAVELENGTHS_NM, reflectance)
    request = message(
        "FitRequest",
        settings=message_type("FitSettings").FromString(fit._used[1]),
        reflectance=to_array(reflectance),
    )
    whole = median_ms(lambda: server.fit(WAVELENGTHS_NM, reflectance))
    bare = median_ms(lambda: server._link.call("SpectrumService/Fit", request, None))
    inside = statistics.median(
        server._link.call("SpectrumService/Fit", request, None).timing.server_seconds
        for _ in range(1000)
    )
    print(f"one fit: {whole:.2f} ms; grpcio alone {bare:.2f}; in the server {1e3 * inside:.2f}")


def time_lines(server: unscatter.Server, reflectance: np.typing.NDArray[np.float64]) -> None:
    noise = np.random.default_rng(1).normal(0, 0.002, (16, 160, 1600))
    lines = (50_000 * (reflectance[:, np.newaxis] + noise)).astype(np.uint16)
    stream = server.invert_lines(itertools.cycle(lines), WAVELENGTHS_NM, white=np.full(160, 50_000))
    next(stream)
    start, count = time.perf_counter(), 0
    while time.perf_counter() - start < 3:
        count += next(stream).outcome == "inverted"
    print(f"lines of 1600 x 160: {count / (time.perf_counter() - start):.0f} a second")
    stream.close()


with unscatter.local() as local:
    skin = local.spectrum(WAVELENGTHS_NM).reflectance
    time_a_fit(local, skin)
    time_lines(local, skin)
    print(f"on {local.status().device}")
