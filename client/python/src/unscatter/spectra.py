"""Spectra from skins, and skins from spectra."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unscatter import _optional
from unscatter._arrays import Axes, axes_of, bands_last, numbers, unmasked
from unscatter._wire import Fields, Message, by_name, from_array, to_array
from unscatter.errors import InvalidInput
from unscatter.maps import Fit, map_fields
from unscatter.result import Result, signature

Doubles = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class LayerOptics:
    """One layer of a skin, at each wavelength."""

    name: str
    thickness_cm: float
    n: float
    mua_per_cm: Doubles
    mus_per_cm: Doubles
    g: Doubles


@dataclass(frozen=True, kw_only=True, eq=False)
class Spectrum(Result):
    wavelengths_nm: Doubles
    reflectance: Doubles
    reflectance_se: Doubles | None
    """The standard error, from Monte Carlo."""
    layers: tuple[LayerOptics, ...] = field(repr=False)

    def to_xarray(self) -> Any:
        variables: dict[str, Any] = {"reflectance": ("wavelength_nm", self.reflectance)}
        if self.reflectance_se is not None:
            variables["reflectance_se"] = ("wavelength_nm", self.reflectance_se)
        for name in ("mua_per_cm", "mus_per_cm", "g"):
            variables[name] = (("layer", "wavelength_nm"), [getattr(x, name) for x in self.layers])
        layers = [layer.name for layer in self.layers]
        return self._dataset(variables, {"wavelength_nm": self.wavelengths_nm, "layer": layers})

    def plot(self, ax: Any = None, **style: Any) -> Any:
        """Draws the reflectance with two standard errors around it, and returns the figure."""
        ax = _optional.axes_or_new(ax)
        order = np.argsort(self.wavelengths_nm)
        x, y = self.wavelengths_nm[order], self.reflectance[order]
        (curve,) = ax.plot(x, y, **style)
        if self.reflectance_se is not None:
            margin = 2 * self.reflectance_se[order]
            ax.fill_between(x, y - margin, y + margin, color=curve.get_color(), alpha=0.3, lw=0)
        ax.set(xlabel="Wavelength, nm", ylabel="Reflectance")
        return ax.figure


@dataclass(frozen=True, kw_only=True, eq=False)
class Unmixed(Result):
    dims: tuple[str, ...]
    amounts: dict[str, NDArray[np.float32]]
    """By chromophore and window, as in "oxyhaemoglobin_g_per_l_510_590"."""

    def to_xarray(self) -> Any:
        return self._dataset({name: (self.dims, each) for name, each in self.amounts.items()}, {})

    def plot(self, ax: Any = None) -> Any:
        """Draws each amount's median as a bar, in its own unit, and returns the figure."""
        ax = _optional.axes_or_new(ax)
        ax.barh(list(self.amounts), [np.nanmedian(each) for each in self.amounts.values()])
        ax.set(xscale="log")
        return ax.figure


class Batch:
    """Spectra along any axes, which go to the server in as many calls as they need."""

    def __init__(self, argument: str, values: ArrayLike, bands: int, axes: Axes) -> None:
        array, names = bands_last(
            argument, unmasked(numbers(argument, values)), bands, axes_of(values, axes)
        )
        if array.size == 0:
            raise InvalidInput(f"{argument} has the shape {array.shape}; expected some spectra")
        self.spectra = np.array(array, np.float32, order="C")
        unnamed = [f"axis_{i}" for i in range(array.ndim - 1)]
        self.dims = names or tuple(["spectrum"] if array.ndim == 2 else unnamed)

    def parts(self) -> Iterator[Fields]:
        rows = self.spectra.reshape(-1, self.spectra.shape[-1])
        # A response with every output stays under the server's 2^24 values.
        most = 16_000_000 // (2 * rows.shape[1] + 750)
        return (to_array(rows[first : first + most]) for first in range(0, len(rows), most))

    def join(self, parts: list[NDArray[Any]]) -> NDArray[Any]:
        """The parts' results, with the spectra's own axes."""
        whole = parts[0] if len(parts) == 1 else np.concatenate(parts)
        # One spectrum gets plain numbers, as from NumPy's own functions.
        return whole.reshape(self.spectra.shape[:-1] + whole.shape[1:])[()]

    def join_named(self, responses: list[Message]) -> dict[str, NDArray[Any]]:
        parts = [by_name(response.results) for response in responses]
        return {name: self.join([part[name] for part in parts]) for name in parts[0]}


def _doubles(values: Any) -> Doubles:
    return np.array(values[:], np.float64)


def spectrum_from(response: Message) -> Spectrum:
    return Spectrum(
        wavelengths_nm=_doubles(response.used.wavelengths_nm),
        reflectance=_doubles(response.reflectance),
        reflectance_se=_doubles(response.reflectance_se) if response.reflectance_se else None,
        layers=tuple(
            LayerOptics(
                each.name,
                each.thickness_cm,
                each.n,
                _doubles(each.mua_per_cm),
                _doubles(each.mus_per_cm),
                _doubles(each.g),
            )
            for each in response.layers
        ),
        **signature(response, response.used),
    )


def fit_from(responses: list[Message], batch: Batch) -> Fit:
    first = responses[0]

    def joined(name: str) -> Any:
        if not first.HasField(name):
            return None
        return batch.join([from_array(getattr(response, name)) for response in responses])

    return Fit(
        dims=batch.dims,
        wavelengths_nm=_doubles(first.used.wavelengths_nm),
        reflectance=batch.spectra,
        fitted_reflectance=joined("fitted_reflectance"),
        dermal_absorption_per_cm=joined("dermal_absorption_per_cm"),
        fitted_parameters=tuple(first.fitted_parameters),
        correlations=joined("correlations"),
        notes=tuple(first.notes),
        **map_fields(batch.join_named(responses) | {"flags": joined("flags")}),
        **signature(first, first.used),
    )
