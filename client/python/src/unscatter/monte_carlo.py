"""Light in plane layers. docs/monte-carlo.md has the method and the limits."""

import math
import time
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unscatter import _optional
from unscatter._link import Link, Progress
from unscatter._wire import Fields, Message, choice, expect, from_array, message, whole
from unscatter.errors import InvalidInput
from unscatter.result import Result, signature

_AXES = {
    "absorption_by_layer": ("layer",),
    "absorption_z_per_cm": ("z_cm",),
    "absorption_rz_per_cm3": ("r_cm", "z_cm"),
    "fluence_z": ("z_cm",),
    "fluence_rz_per_cm2": ("r_cm", "z_cm"),
    "reflectance_r_per_cm2": ("r_cm",),
    "reflectance_a_per_sr": ("angle_degrees",),
    "reflectance_ra_per_cm2_sr": ("r_cm", "angle_degrees"),
    "transmittance_r_per_cm2": ("r_cm",),
    "transmittance_a_per_sr": ("angle_degrees",),
    "transmittance_ra_per_cm2_sr": ("r_cm", "angle_degrees"),
}
_ESTIMATES = ("diffuse_reflectance", "absorbed_fraction", "transmittance")
_TOTALS = (
    "photons",
    "specular_reflectance",
    *_ESTIMATES,
    *(f"{name}_se" for name in _ESTIMATES),
    "unfinished_fraction",
)


@dataclass(frozen=True)
class Layer:
    """In the order of a line of an MCML file. The last may be `math.inf` thick."""

    n: float
    mua_per_cm: float
    mus_per_cm: float
    g: float
    thickness_cm: float


@dataclass(frozen=True)
class Beam:
    shape: str = "pencil"
    """Or "flat", "gaussian" or "diffuse"."""
    radius_cm: float = 0
    numerical_aperture: float | None = None


@dataclass(frozen=True)
class Fibre:
    """A detector on the top surface, or `below` on the bottom one."""

    distance_cm: float
    radius_cm: float
    numerical_aperture: float | None = None
    below: bool = False


@dataclass(frozen=True, kw_only=True)
class Grid:
    """The bins of the profiles. The last ring and depth also take all that lies beyond."""

    dz_cm: float = 0
    dr_cm: float = 0
    nz: int = 0
    nr: int = 0
    na: int = 0


@dataclass(frozen=True)
class Run:
    layers: Sequence[Layer]
    """From the top down."""
    photons: float | None = None
    """A million unless this or a target is given. With a target, it is the upper limit."""
    target_standard_error: float | None = None
    target_result: str = "diffuse_reflectance"
    """Or "transmittance", "absorbed_fraction" or "fibres"."""
    n_above: float = 1
    n_below: float = 1
    beam: Beam = Beam()
    grid: Grid = Grid()
    profiles: Sequence[str] = ()
    """The profiles to tally, such as "fluence_rz_per_cm2"."""
    fibres: Sequence[Fibre] = ()
    roulette: str = "fast"
    """Or "mcml"."""
    max_steps: float | None = None
    stream: int | None = None
    """Runs that share a random stream have correlated noise. By default each has its own."""
    target_relative_error: float | None = None
    """In place of `target_standard_error`: a share of the result, such as 0.01."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Simulation(Result):
    """One run's results, as shares of the incident light."""

    seed: int
    photons: int
    specular_reflectance: float
    diffuse_reflectance: float
    diffuse_reflectance_se: float
    absorbed_fraction: float
    absorbed_fraction_se: float
    transmittance: float
    transmittance_se: float
    unfinished_fraction: float
    collected_fraction: NDArray[np.float64]
    """For each fibre."""
    collected_fraction_se: NDArray[np.float64]
    profiles: dict[str, NDArray[np.float64]] = field(repr=False)
    centres: dict[str, NDArray[np.float64]] = field(repr=False)
    """Of the bins along "r_cm", "z_cm" and "angle_degrees"."""
    notes: tuple[str, ...] = ()
    """Such as a missed target, or a result that few packets reached."""

    def to_xarray(self) -> Any:
        variables: dict[str, Any] = {name: getattr(self, name) for name in _TOTALS}
        variables |= {name: (_AXES[name], values) for name, values in self.profiles.items()}
        if self.collected_fraction.size:
            variables["collected_fraction"] = ("fibre", self.collected_fraction)
            variables["collected_fraction_se"] = ("fibre", self.collected_fraction_se)
        return self._dataset(variables, self.centres).assign_attrs(seed=str(self.seed))

    def plot(self) -> Any:
        """Draws the totals and each profile, and returns the figure."""
        count = 1 + len(self.profiles)
        rows, columns = (count + 2) // 3, min(count, 3)
        size = (4.6 * columns, 3.4 * rows)
        figure = _optional.pyplot().figure(figsize=size, layout="constrained")
        totals = ["specular_reflectance", *_ESTIMATES]
        figure.add_subplot(rows, columns, 1).barh(totals, [getattr(self, each) for each in totals])
        for place, (name, values) in enumerate(self.profiles.items(), start=2):
            axes = _AXES[name]
            ax = figure.add_subplot(rows, columns, place, title=name, xlabel=axes[0])
            ax.locator_params("x", nbins=5)
            if axes == ("layer",):
                ax.bar([str(layer + 1) for layer in range(len(values))], values)
                continue
            # Without the last ring and depth, which hold all that lies beyond.
            inside = tuple(slice(None if axis == "angle_degrees" else -1) for axis in axes)
            centres = [self.centres[axis][cut] for axis, cut in zip(axes, inside, strict=True)]
            shown = np.where(values > 0, values, np.nan)[inside]
            if values.ndim == 1:
                ax.semilogy(centres[0], shown)
            elif np.isfinite(shown).any():
                figure.colorbar(ax.pcolormesh(*centres, shown.T, norm="log"), ax=ax)
                ax.set_ylabel(axes[1])
                ax.invert_yaxis()
        return figure


def run_fields(run: Run) -> Fields:
    expect("one of runs", run, Run)
    expect("beam", run.beam, Beam)
    expect("grid", run.grid, Grid)
    expect("layers", run.layers, Sequence)
    profiles = [run.profiles] if isinstance(run.profiles, str) else run.profiles
    for name in profiles:
        if name not in _AXES:
            raise InvalidInput(f"profiles holds {name!r}; expected some of {', '.join(_AXES)}")
    counts = {name: whole(name, getattr(run.grid, name)) for name in ("nz", "nr", "na")}
    is_relative = run.target_relative_error is not None
    if is_relative and run.target_standard_error is not None:
        raise InvalidInput("a run has a standard and a relative error as targets; expected one")
    target = run.target_relative_error if is_relative else run.target_standard_error
    unlimited = run.photons is None and target is None
    return {
        "layers": [vars(expect("one of layers", each, Layer)) for each in run.layers],
        "photons": 1_000_000 if unlimited else whole("photons", run.photons),
        "target_standard_error": target,
        "target_is_relative": is_relative,
        "target_result": choice("TargetResult", "target_result", run.target_result),
        "n_above": run.n_above,
        "n_below": run.n_below,
        "beam": asdict(run.beam) | {"shape": choice("BeamShape", "shape", run.beam.shape)},
        "grid": asdict(run.grid) | counts,
        "profiles": dict.fromkeys(profiles, True),
        "fibres": [vars(expect("one of fibres", each, Fibre)) for each in run.fibres],
        "roulette": choice("Roulette", "roulette", run.roulette),
        "max_steps": whole("max_steps", run.max_steps),
        "stream": whole("stream", run.stream),
    }


def _batches_of(runs: Sequence[Fields], most_photons: float) -> Iterator[list[Fields]]:
    """Within a request's limits. A run's stream is its place among all, as if they were one."""
    limits = (20_000, 12_000_000, 100_000, most_photons)
    batch: list[Fields] = []
    sums = [0, 0, 0, 0]
    for place, run in enumerate(runs):
        grid = run["grid"]
        bins = {"r_cm": grid["nr"], "z_cm": grid["nz"], "angle_degrees": grid["na"]}
        bins["layer"] = len(run["layers"])
        values = sum(math.prod(bins[axis] or 1 for axis in _AXES[name]) for name in run["profiles"])
        costs = [1, values, len(run["layers"]) + len(run["fibres"]), run["photons"] or 0]
        sums = [so_far + cost for so_far, cost in zip(sums, costs, strict=True)]
        if batch and any(total > limit for total, limit in zip(sums, limits, strict=True)):
            yield batch
            batch, sums = [], costs
        batch.append(run if run["stream"] is not None else run | {"stream": place})
    yield batch


def simulate_all(
    link: Link, runs: Sequence[Fields], seed: int | None, timeout: float | None, progress: Progress
) -> list[Simulation]:
    deadline = None if timeout is None else time.monotonic() + timeout
    most_photons = math.inf
    if len(runs) > 1:
        status = link.call("StatusService/GetStatus", message("GetStatusRequest"), timeout)
        most_photons = status.limits.max_photons
    results: list[Simulation] = []
    for batch in _batches_of(runs, most_photons):
        request = message("SimulateRequest", runs=batch, seed=seed)
        left = None if deadline is None else deadline - time.monotonic()
        try:
            reply = link.job("MonteCarloService/Simulate", request, left, progress, " photons")
        except InvalidInput as error:
            if results:
                error.args = (f"among the runs after the first {len(results)}: {error}",)
            raise
        seed = reply.seed
        results += [_simulation_from(result, reply) for result in reply.results]
    return results


def _simulation_from(result: Message, response: Message) -> Simulation:
    profiles = {key.name: from_array(array) for key, array in result.profiles.ListFields()}
    grid = result.run.grid
    steps = {"r_cm": grid.dr_cm, "z_cm": grid.dz_cm, "angle_degrees": 90 / max(grid.na, 1)}
    return Simulation(
        seed=response.seed,
        collected_fraction=np.array([each.collected_fraction for each in result.fibres]),
        collected_fraction_se=np.array([each.collected_fraction_se for each in result.fibres]),
        profiles=profiles,
        notes=tuple(result.notes),
        centres={
            axis: (np.arange(length) + 0.5) * steps[axis]
            for name, values in profiles.items()
            for axis, length in zip(_AXES[name], values.shape, strict=True)
            if axis in steps
        },
        **{name: getattr(result, name) for name in _TOTALS},
        **signature(response, result.run),
    )


def warn_of_notes(results: Sequence[Simulation]) -> None:
    most = 5
    notes = [f"run {i}: {note}" for i, run in enumerate(results, start=1) for note in run.notes]
    if len(notes) > most:
        notes[most:] = [f"{len(notes) - most} more notes are in the results' `notes`"]
    for note in notes:
        warnings.warn(note, stacklevel=3)
