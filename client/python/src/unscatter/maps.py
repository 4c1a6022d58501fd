"""A skin's parameters, for a spectrum, a line or a whole scan."""

import enum
import operator
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from unscatter import _optional
from unscatter.errors import InvalidInput
from unscatter.result import Result

if TYPE_CHECKING:
    from unscatter.regions import Regions

Floats = NDArray[np.float32]

_PICTURES = {
    "melanin_per_cm": "YlOrBr",
    "blood_fraction": "Reds",
    "oxygen_saturation": "plasma",
    "reduced_scattering_per_cm": "viridis",
}
# The command line's, which docs/studies.md states.
_RANGES = {
    "melanin_per_cm": (1.0, 60.0),
    "blood_fraction": (0.0, 0.05),
    "oxygen_saturation": (0.0, 1.0),
    "reduced_scattering_per_cm": (20.0, 70.0),
    "water_fraction": (0.0, 1.0),
    "lipid_fraction": (0.0, 1.0),
    "gain": (0.0, 2.0),
}
_ORGAN_RANGES = {"blood_fraction": (0.0, 0.3), "reduced_scattering_per_cm": (0.0, 40.0)}
_FADING = ("blood_fraction", "oxygen_saturation")
NAMES = (*_PICTURES, *(f"{name}_sd" for name in _PICTURES), "residual_rms", "flags")


class Flag(enum.IntFlag):
    """The bits of `flags`, which docs/physics.md explains."""

    TOO_FEW_BANDS = 1
    NOT_CONVERGED = 2
    MODEL_MISMATCH = 4
    UNDETERMINED = 8
    SATURATED_BANDS = 16
    INVALID_BANDS = 32
    MELANIN_AT_BOUND = 64
    BLOOD_AT_BOUND = 128
    OXYGEN_AT_BOUND = 256
    SCATTERING_AT_BOUND = 512
    DERMAL_BANDS_MISSING = 1024
    OTHER_AT_BOUND = 2048
    CONFOUNDED = 4096
    NOT_SKIN = 8192
    MOSTLY_PRIOR = 16384
    AT_AN_EDGE = 32768

    @classmethod
    def _missing_(cls, value: Any) -> Any:
        """Takes NumPy's integers too."""
        return super()._missing_(operator.index(value))


@dataclass(frozen=True, eq=False)
class Panel:
    """A white panel that the server found among the lines."""

    white: Floats = field(repr=False)
    """By pixel and band."""
    first_line: int
    last_line: int
    first_pixel: int
    last_pixel: int


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Maps(Result):
    """Each array has the axes that `dims` names. What was not fitted is NaN."""

    dims: tuple[str, ...]
    wavelengths_nm: NDArray[np.float64]
    melanin_per_cm: Floats
    blood_fraction: Floats
    oxygen_saturation: Floats
    reduced_scattering_per_cm: Floats
    melanin_per_cm_sd: Floats
    blood_fraction_sd: Floats
    oxygen_saturation_sd: Floats
    reduced_scattering_per_cm_sd: Floats
    residual_rms: Floats
    flags: NDArray[np.uint32]
    others: dict[str, Floats]
    """Further fitted parameters, unmixed amounts and indices."""
    dermal_absorption_per_cm: Floats | None = None
    """With the bands as a last axis."""
    panel: Panel | None = None
    notes: tuple[str, ...] = ()
    """What the server had to assume, and its advice on the white and on the lines so far."""
    time: datetime | None = None
    """Of the scan's acquisition, if its ENVI header or the loaded files state it."""
    provenance: Mapping[str, str] = field(default_factory=dict)
    """What loaded maps' header says of their place and time, such as `map info`."""

    @staticmethod
    def load(folder: str | PathLike[str]) -> "Maps":
        """Reads what `save` or `unscatter invert` wrote. A video gets a first axis of frames."""
        from unscatter._map_files import load_maps

        return load_maps(folder)

    def save(self, folder: str | PathLike[str]) -> None:
        """Writes maps.hdr and run.json, for `load`, `unscatter regions` and `unscatter view`.

        It replaces only what it wrote itself.
        """
        from unscatter._map_files import save_maps

        save_maps(self, folder)

    def regions(self, regions: "Regions", *, name: str = "scan", **options: Any) -> Any:
        """The table of `unscatter regions`, as a DataFrame. See `measure_regions`."""
        from unscatter.regions import measure_regions

        return measure_regions({name: self}, regions, **options)

    @property
    def is_skin(self) -> NDArray[np.bool_]:
        """True where a pixel was fitted, and is not flagged as something else."""
        return np.asarray(~np.isnan(self.melanin_per_cm) & (self.flags & Flag.NOT_SKIN == 0))

    def to_dict(self) -> dict[str, NDArray[Any]]:
        """Every array that has one value for each spectrum, by name."""
        return {name: getattr(self, name) for name in NAMES} | self.others

    def to_pandas(self) -> Any:
        """The arrays of `to_dict` as a table, with a row for each spectrum."""
        return _optional.pandas().DataFrame({k: np.ravel(v) for k, v in self.to_dict().items()})

    def to_xarray(self) -> Any:
        variables = {name: (self.dims, values) for name, values in self.to_dict().items()}
        for name, values in self._spectra().items():
            if values is not None:
                variables[name] = ((*self.dims, "wavelength_nm"), values)
        return self._dataset(variables, {"wavelength_nm": self.wavelengths_nm})

    def plot(self, *, ranges: Mapping[str, tuple[float, float]] | None = None) -> Any:
        """Draws the skin's maps, or curves for a line, and returns the figure.

        The colour scales are the same for all scans, and `ranges` changes them by the map's name.
        Blood and saturation are faded where they are mostly the prior's, or at a mosaic's edge.
        """
        if len(self.dims) not in (1, 2):
            raise InvalidInput(f"the maps have the axes {self.dims}; expected one or two to plot")
        pictures = _PICTURES | dict.fromkeys(self._further_pictures(), "viridis")
        rows = (len(pictures) + 1) // 2
        figure = _optional.pyplot().figure(figsize=(11, 3.5 * rows), layout="constrained")
        doubtful = self.flags & (Flag.MOSTLY_PRIOR | Flag.AT_AN_EDGE) != 0
        scales = self._usual_ranges() | dict(ranges or {})
        if unknown := set(ranges or ()) - set(pictures):
            raise InvalidInput(f"ranges names {unknown.pop()!r}; expected {', '.join(pictures)}")
        for index, (name, colours) in enumerate(pictures.items()):
            ax = figure.add_subplot(rows, 2, index + 1)
            values = np.where(self.is_skin, self.to_dict()[name], np.nan)
            ax.set(title=name, xlabel=self.dims[-1])
            if values.ndim == 1:
                ax.plot(values)
                continue
            low, high = scales.get(name, (None, None))
            norm = "log" if name == "melanin_per_cm" and (low or 0) > 0 else "linear"
            ax.set(ylabel=self.dims[0], facecolor="0.6")
            alpha = np.where(doubtful & (name in _FADING), 1 / 3, 1.0)
            image = ax.imshow(
                values, colours, norm, vmin=low, vmax=high, aspect="auto", alpha=alpha
            )
            figure.colorbar(image, ax=ax)
        return figure

    def __repr__(self) -> str:
        shape = ", ".join(f"{n}: {k}" for n, k in zip(self.dims, self.flags.shape, strict=True))
        skin = self.is_skin
        medians = [
            f"{name}={np.median(getattr(self, name)[skin]):.3g}" for name in _PICTURES if skin.any()
        ]
        return f"<{type(self).__name__} ({shape}), {skin.sum()} skin, medians: {' '.join(medians)}>"

    def _usual_ranges(self) -> dict[str, tuple[float, float]]:
        model = self.settings.get("model", {})
        fitted = {name: each.get("fitted") for name, each in model.get("parameters", {}).items()}
        bounds = {name: (each["min"], each["max"]) for name, each in fitted.items() if each}
        is_organ = model.get("preset") == "SKIN_PRESET_ORGAN"
        return bounds | _RANGES | (_ORGAN_RANGES if is_organ else {})

    def _spectra(self) -> dict[str, Floats | None]:
        return {"dermal_absorption_per_cm": self.dermal_absorption_per_cm}

    def _further_pictures(self) -> list[str]:
        return [name for name in self.others if f"{name}_sd" in self.others]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Line(Maps):
    """The answer to a camera's line or frame. `panel` is set on the first line after a panel."""

    index: int
    outcome: str
    """"inverted", or else "skipped" or "uncalibrated", and then the maps are NaN."""
    reason: str
    """Why it is uncalibrated."""
    latency_seconds: float
    """From when the line was taken from the iterable."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Fit(Maps):
    reflectance: Floats
    """As it was measured, with the bands last."""
    fitted_reflectance: Floats | None
    fitted_parameters: tuple[str, ...]
    correlations: Floats | None
    """Between the fitted parameters, on the last two axes."""

    def plot(
        self,
        ax: Any = None,
        *,
        most: int = 8,
        ranges: Mapping[str, tuple[float, float]] | None = None,
    ) -> Any:
        """Draws the first spectra as dots and their fits as lines, and returns the figure.

        Spectra along two axes are drawn as maps instead, unless `ax` is given.
        """
        if ax is None and len(self.dims) == 2:
            return super().plot(ranges=ranges)
        ax = _optional.axes_or_new(ax)
        model = self.settings["model"]
        ax.axvspan(model["window_min_nm"], model["window_max_nm"], color="0.94")
        order = np.argsort(self.wavelengths_nm)
        for style, spectra in [(".", self.reflectance), ("-", self.fitted_reflectance)]:
            if spectra is not None:
                ax.set_prop_cycle(None)
                rows = spectra.reshape(-1, order.size)[:most, order]
                ax.plot(self.wavelengths_nm[order], rows.T, style, markersize=3)
        ax.set(xlabel="Wavelength, nm", ylabel="Reflectance")
        return ax.figure

    def to_xarray(self) -> Any:
        data = super().to_xarray()
        if self.correlations is not None:
            data["correlations"] = ((*self.dims, "parameter", "other_parameter"), self.correlations)
            names = list(self.fitted_parameters)
            data = data.assign_coords(parameter=names, other_parameter=names)
        return data

    def _spectra(self) -> dict[str, Floats | None]:
        own = {"reflectance": self.reflectance, "fitted_reflectance": self.fitted_reflectance}
        return super()._spectra() | own

    def _further_pictures(self) -> list[str]:
        """A fit has all its parameters, asked for or not."""
        return []


def warn_if_nothing_fits(maps: Maps) -> None:
    if np.mean(maps.flags & Flag.MODEL_MISMATCH != 0) > 0.95:
        warnings.warn(
            "no skin comes near these spectra. Floats are reflectance from 0 to 1: divide "
            "percentages by 100, and give counts a white",
            stacklevel=3,
        )


def map_fields(arrays: Mapping[str, NDArray[Any]]) -> dict[str, Any]:
    """Sorts named arrays into the fields of Maps."""
    others = {name: values for name, values in arrays.items() if name not in NAMES}
    return {name: arrays[name] for name in NAMES} | {"others": others}
