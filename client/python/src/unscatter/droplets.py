"""Droplets' diagrams and radii."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unscatter import _optional
from unscatter._arrays import numbers, unmasked, vector
from unscatter._wire import Fields, Message, choice, expect, to_array
from unscatter.errors import InvalidInput
from unscatter.result import Result


@dataclass(frozen=True)
class Scatterer:
    """How the droplet scatters one laser."""

    index: complex
    """An imaginary part of either sign absorbs."""
    polarisation: str
    """"perpendicular" or "parallel", to the plane of the angles."""


@dataclass(frozen=True)
class Diagrams:
    """One colour's scattering diagrams."""

    angles_deg: ArrayLike
    intensities: ArrayLike
    """One diagram, or a row for each. NaN leaves an angle out."""
    wavelength_nm: float
    index: complex
    polarisation: str
    sensor_weight: ArrayLike | None = None
    """Multiplies the theory at each angle."""


class SizingFlag(enum.IntFlag):
    NO_SIGNAL = 1
    ON_THE_EDGE = 2
    AMBIGUOUS = 4
    SATURATED = 8
    MOVED_BY_TRACK = 16
    NO_FRINGES = 64
    ONE_COLOUR_DARK = 128


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Radii(Result):
    """A value for each diagram, or NaN where there is none."""

    radius_nm: NDArray[np.float64]
    residuals: NDArray[np.float64]
    """By diagram and colour: the norm of the misfit over the norm of the diagram."""
    runner_up_nm: NDArray[np.float64]
    ambiguity: NDArray[np.float64]
    """The residual over the runner-up's. Near 1, the radius is a guess."""
    flags: NDArray[np.uint32]

    def __repr__(self) -> str:
        return f"<Radii of {len(self.flags)} diagrams, {np.count_nonzero(self.flags)} flagged>"

    def to_xarray(self) -> Any:
        variables: Fields = {
            name: ("diagram", getattr(self, name)) for name in (*_MEASURES, "flags")
        }
        return self._dataset(variables | {"residuals": (("diagram", "colour"), self.residuals)}, {})

    def plot(self) -> Any:
        """Draws the radius against time, and returns the figure."""
        figure, ax = _optional.pyplot().subplots(layout="constrained")
        ax.plot(self.radius_nm, ".")
        ax.plot(np.where(self.flags != 0, self.radius_nm, np.nan), ".", label="flagged")
        ax.set(xlabel="diagram", ylabel="radius_nm")
        ax.legend()
        return figure


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Frame(Result):
    """The result for one frame. The measures are those of `Radii`."""

    index: int
    skipped: bool
    latency_seconds: float
    angles_deg: NDArray[np.float64]
    """By colour and angle."""
    diagrams: NDArray[np.float32]
    radius_nm: float
    residuals: NDArray[np.float64]
    runner_up_nm: float
    ambiguity: float
    flags: SizingFlag

    def __repr__(self) -> str:
        return f"<Frame {self.index}: radius_nm={self.radius_nm:g} flags={self.flags!r}>"


@dataclass(frozen=True, kw_only=True, eq=False)
class Mie(Result):
    """One sphere's scattering, with the amplitudes of Bohren and Huffman."""

    extinction_efficiency: float
    scattering_efficiency: float
    g: float
    s1: NDArray[np.complex128]
    s2: NDArray[np.complex128]


_MEASURES = ("radius_nm", "runner_up_nm", "ambiguity")


def index_fields(index: complex) -> Fields:
    try:
        return {"index": complex(index).real, "absorption_index": abs(complex(index).imag)}
    except (TypeError, ValueError):
        raise InvalidInput(f"index is {index!r}; expected one number") from None


def scatterer_fields(scatterer: Scatterer | Diagrams) -> Fields:
    polarisation = choice("Polarisation", "polarisation", scatterer.polarisation)
    return index_fields(scatterer.index) | {"polarisation": polarisation}


def grid_fields(radius_nm: ArrayLike) -> Fields:
    ends = vector("radius_nm", radius_nm)
    if len(ends) != 3:
        raise InvalidInput(f"radius_nm has {len(ends)} numbers; expected (min, max, step)")
    return dict(zip(("min_nm", "max_nm", "step_nm"), ends, strict=True))


def diagrams_fields(diagrams: Diagrams) -> Fields:
    expect("one of diagrams", diagrams, Diagrams)
    angles = vector("angles_deg", diagrams.angles_deg)
    rows = np.atleast_2d(unmasked(numbers("intensities", diagrams.intensities)))
    if rows.shape[1:] != (len(angles),):
        raise InvalidInput(
            f"intensities has the shape {rows.shape}; expected a row of {len(angles)} angles for "
            "each diagram"
        )
    return {
        "wavelength_nm": diagrams.wavelength_nm,
        "scatterer": scatterer_fields(diagrams),
        "scattering_angles_deg": angles,
        "sensor_weights": vector("sensor_weight", diagrams.sensor_weight),
        "intensities": to_array(rows),
    }


def sizing_fields(sizing: Message, colours: int) -> Fields:
    fields: Fields = {k: getattr(sizing, k) if sizing.HasField(k) else np.nan for k in _MEASURES}
    residuals = np.array(sizing.residuals or [np.nan] * colours)
    return fields | {"residuals": residuals, "flags": SizingFlag(sizing.flags)}


def radii_fields(sizings: Sequence[Message], colours: int) -> Fields:
    rows = [sizing_fields(each, colours) for each in sizings]
    columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    return columns | {"flags": columns["flags"].astype("u4")}
