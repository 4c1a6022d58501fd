"""Light in three dimensions, on meshes of tetrahedra."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unscatter import _optional
from unscatter._wire import Fields, Message, expect, from_array, to_array, whole
from unscatter.errors import InvalidInput
from unscatter.result import Result, signature


@dataclass(frozen=True)
class Region:
    """The properties of all elements with one label. `g` is needed where light scatters."""

    label: int
    mua_per_cm: float
    mus_per_cm: float
    g: float | None = None
    source_per_cm3: float = 0


@dataclass(frozen=True)
class PointSource:
    """An isotropic source inside the mesh."""

    position_cm: ArrayLike
    power: float = 1


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Light(Result):
    """Powers are in the sources' unit, and fractions are of `source_power`."""

    source_power: float
    escaped_fraction: float
    absorbed_fraction: float
    absorbed_by_region: dict[int, float]
    sweeps: int
    residual: float
    nodes_cm: NDArray[np.float64]
    fluence_per_cm2: NDArray[np.float64]
    """At each node."""
    boundary: NDArray[np.uint32]
    """The three nodes of each face of the surface."""
    flux_per_cm2: NDArray[np.float64]
    """The outgoing flux through each face of `boundary`."""

    def __repr__(self) -> str:
        return (
            f"<Light at {len(self.nodes_cm)} nodes: escaped_fraction={self.escaped_fraction:.6g} "
            f"absorbed_fraction={self.absorbed_fraction:.6g} sweeps={self.sweeps}>"
        )

    def to_xarray(self) -> Any:
        variables = {name: getattr(self, name) for name in _TOTALS} | {
            "fluence_per_cm2": ("node", self.fluence_per_cm2),
            "boundary": (("face", "corner"), self.boundary),
            "flux_per_cm2": ("face", self.flux_per_cm2),
        }
        places = zip(("x_cm", "y_cm", "z_cm"), self.nodes_cm.T, strict=True)
        return self._dataset(variables, {name: ("node", values) for name, values in places})

    def plot(self) -> Any:
        """Draws the outgoing flux on the surface, and returns the figure."""
        figure = _optional.pyplot().figure(layout="constrained")
        ax = figure.add_subplot(projection="3d", xlabel="x_cm", ylabel="y_cm", zlabel="z_cm")
        surface = ax.plot_trisurf(*self.nodes_cm.T, triangles=self.boundary, cmap="viridis")
        surface.set_array(np.maximum(self.flux_per_cm2, 1e-8 * self.flux_per_cm2.max()))
        surface.set_norm("log")
        surface.autoscale()
        ax.set_aspect("equal")
        figure.colorbar(surface, label="flux_per_cm2", pad=0.12)
        return figure


_SIGN = 2**31
"""The API carries a negative label as its two's complement."""

_TOTALS = ("source_power", "escaped_fraction", "absorbed_fraction", "sweeps", "residual")


def _table(argument: str, values: ArrayLike, columns: int) -> NDArray[Any]:
    array = np.asarray(values)
    if array.dtype.kind not in "iuf" or array.ndim != 2 or array.shape[1] != columns:
        raise InvalidInput(
            f"{argument} is {array.dtype} of shape {array.shape}; "
            f"expected numbers of shape (N, {columns})"
        )
    return array


def _counts(argument: str, array: NDArray[Any]) -> Fields:
    wrong = array[~((array >= 0) & (array < 2**32) & (array == np.floor(array)))]
    if wrong.size:
        raise InvalidInput(f"{argument} holds {wrong[0]}; expected whole numbers from 0")
    return to_array(array, "<u4")


def mesh_fields(nodes_cm: ArrayLike, elements: ArrayLike, labels: ArrayLike) -> Fields:
    corners = _table("elements", elements, 4)
    column = _table("labels", np.reshape(labels, (-1, 1)), 1)[:, 0]
    column = column.repeat(len(corners) if np.ndim(labels) == 0 else 1)
    return {
        "nodes_cm": to_array(_table("nodes_cm", nodes_cm, 3), "<f8"),
        "elements": _counts("elements", corners),
        "labels": _counts(
            "labels", np.where((column < 0) & (column >= -_SIGN), column + 2.0 * _SIGN, column)
        ),
    }


def region_fields(region: Region) -> Fields:
    expect("one of regions", region, Region)
    label = region.label + 2 * _SIGN if -_SIGN <= region.label < 0 else region.label
    return {**vars(region), "label": whole("label", label)}


def source_fields(source: PointSource) -> Fields:
    expect("one of point_sources", source, PointSource)
    return {"position_cm": np.ravel(source.position_cm).tolist(), "power": source.power}


def light_from(response: Message, request: Message) -> Light:
    labels = [(region.label + _SIGN) % (2 * _SIGN) - _SIGN for region in response.used.regions]
    return Light(
        absorbed_by_region=dict(zip(labels, response.absorbed_by_region, strict=True)),
        nodes_cm=from_array(request.mesh.nodes_cm),
        fluence_per_cm2=from_array(response.fluence_per_cm2),
        boundary=from_array(response.boundary),
        flux_per_cm2=from_array(response.flux_per_cm2),
        **{name: getattr(response, name) for name in _TOTALS},
        **signature(response, response.used),
    )
