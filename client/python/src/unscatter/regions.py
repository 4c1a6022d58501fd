"""Statistics of regions over the scans of a study."""

import json
import math
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unscatter import _optional
from unscatter._map_files import stored_time
from unscatter._shapes import Mask, Misplaced, Shape, shapes_of
from unscatter.errors import InvalidInput
from unscatter.maps import Fit, Flag, Maps

Regions: TypeAlias = Mapping[str, Any] | NDArray[Any] | str | PathLike[str]
Scans: TypeAlias = Mapping[str, Maps] | Sequence[Maps] | str | PathLike[str]
FitSpectra: TypeAlias = Callable[[NDArray[Any]], Fit]

_COLUMNS = (
    "scan frame time seconds region pixels doubtful_pixels map median lower_quartile "
    "upper_quartile change fit fit_sd fit_change remark"
).split()


def _folders_in(place: Path) -> list[Path]:
    """As `unscatter regions` finds them."""
    listed = place / "study.json"
    if listed.exists():
        rows = json.loads(listed.read_text(encoding="utf-8"))["scans"]
        for row in [each for each in rows if each["skin_pixels"] is None]:
            warnings.warn(f"{row['scan']} is left out, as {row['outcome']}", stacklevel=5)
        folders = [place / row["scan"] for row in rows if row["skin_pixels"] is not None]
    elif (place / "maps.hdr").exists():
        folders = [place]
    else:
        folders = [each.parent for each in place.glob("*/maps.hdr")] or [place]
    folders.sort(key=lambda each: re.sub(r"\d+", lambda n: n[0].zfill(24), each.name))
    times = {each: _seconds(stored_time(each)) for each in folders}
    return folders if np.isnan([*times.values()]).any() else sorted(folders, key=times.__getitem__)


def _named(scans: Scans) -> Iterator[tuple[Any, Maps]]:
    """Folders are loaded one at a time."""
    given: Iterable[tuple[Any, Any]]
    if isinstance(scans, str | PathLike):
        given = [(folder.absolute().name, folder) for folder in _folders_in(Path(scans))]
    else:
        given = scans.items() if isinstance(scans, Mapping) else enumerate(scans)
    for name, maps in given:
        yield name, maps if isinstance(maps, Maps) else Maps.load(maps)


def _seconds(time: datetime | None) -> float:
    return (
        math.nan if time is None else time.replace(tzinfo=time.tzinfo or timezone.utc).timestamp()
    )


def _skin_within(shape: Shape, is_skin: Mask) -> tuple[Mask, str | None]:
    try:
        inside, is_clipped = shape.cover(is_skin.shape)
    except Misplaced as error:
        return np.zeros_like(is_skin), str(error)
    if not (inside & is_skin).any():
        return inside & is_skin, "none of its pixels is fitted skin"
    remark = "a part of it lies outside the picture, and the rest is measured"
    return inside & is_skin, remark if is_clipped else None


def _mean_spectrum(spectra: NDArray[Any]) -> NDArray[Any]:
    """Each band is taken relative to the brightness of the pixels that have it."""
    valid = np.isfinite(spectra)
    values = np.where(valid, spectra, 0).astype(float)
    brightness = values.sum(axis=1) / np.maximum(valid.sum(axis=1), 1)
    with np.errstate(invalid="ignore"):
        return np.asarray(values.sum(axis=0) / (brightness @ valid) * brightness.mean())


def _change_of_fit(before: Fit, after: Fit, fit: FitSpectra) -> dict[str, float]:
    """Both are fitted again, without the model's misfit to the first."""
    model, nm = before.settings["model"], before.wavelengths_nm
    with np.errstate(divide="ignore", invalid="ignore"):
        factor = np.asarray(before.fitted_reflectance, float) / before.reflectance
    counts = (model["window_min_nm"] <= nm) & (nm <= model["window_max_nm"]) & (factor > 0)
    factor = np.where(counts & np.isfinite(factor), factor, 1)
    pair = fit(np.array([before.reflectance, after.reflectance]) * factor).to_dict()
    return {name: float(values[1]) - float(values[0]) for name, values in pair.items()}


@dataclass(frozen=True)
class _Measure:
    """One region in one scan or frame."""

    facts: dict[str, Any]
    quartiles: dict[str, Sequence[float]]
    """By map: the median, the lower and the upper."""
    fit: Fit | None

    def rows(self, baseline: "_Measure", fit: FitSpectra | None) -> Iterator[dict[str, Any]]:
        fitted = {k: float(v) for k, v in self.fit.to_dict().items()} if self.fit else {}
        changes = (
            _change_of_fit(baseline.fit, self.fit, fit) if baseline.fit and self.fit and fit else {}
        )
        for name, (median, lower, upper) in self.quartiles.items():
            yield self.facts | {
                "map": name,
                "median": median,
                "lower_quartile": lower,
                "upper_quartile": upper,
                "change": median - baseline.quartiles.get(name, [math.nan])[0],
                "fit": fitted.get(name, math.nan),
                "fit_sd": fitted.get(f"{name}_sd", math.nan),
                "fit_change": changes.get(name, math.nan),
            }


def _quartiles(values: NDArray[Any]) -> Sequence[float]:
    finite = values[np.isfinite(values)].astype(float)
    return list(np.percentile(finite, [50, 25, 75])) if finite.size else [math.nan] * 3


def _pictures(
    scans: Scans,
    shapes: Mapping[str, Shape],
    reflectance: Mapping[Any, ArrayLike],
    fit: FitSpectra | None,
) -> Iterator[list[_Measure]]:
    models = []
    for scan, maps in _named(scans):
        if (model := maps.settings.get("model")) and model not in models:
            models.append(model)
            if len(models) > 1:
                warnings.warn(f"{scan} was fitted with other settings than the first", stacklevel=3)
        if len(maps.dims) not in (2, 3):
            raise InvalidInput(f"{scan} has the axes {maps.dims}; expected a picture or a video")
        is_skin = maps.is_skin
        cube = np.asarray(reflectance[scan]) if scan in reflectance else None
        if cube is not None and cube.shape[:-1] != is_skin.shape:
            raise InvalidInput(
                f"the reflectance of {scan} has the shape {cube.shape}; expected the maps' "
                f"{is_skin.shape}, and then the bands"
            )
        for frame, index in enumerate(np.ndindex(is_skin.shape[:-2])):
            measures = []
            for region, shape in shapes.items():
                skin, remark = _skin_within(shape, is_skin[index])
                values = {name: each[index][skin] for name, each in maps.to_dict().items()}
                doubtful = values.pop("flags") & (Flag.MOSTLY_PRIOR | Flag.AT_AN_EDGE)
                facts = {
                    "scan": scan,
                    "frame": frame,
                    "time": maps.time and maps.time.isoformat().replace("+00:00", "Z"),
                    "seconds": math.nan if index else _seconds(maps.time),
                    "region": region,
                    "pixels": doubtful.size,
                    "doubtful_pixels": np.count_nonzero(doubtful),
                    "remark": remark,
                }
                fitted = (
                    fit(_mean_spectrum(cube[index][skin]))
                    if fit and cube is not None and skin.any()
                    else None
                )
                measures.append(
                    _Measure(facts, {k: _quartiles(v) for k, v in values.items()}, fitted)
                )
            yield measures


def measure_regions(
    scans: Scans,
    regions: Regions,
    *,
    baseline: int | str | None = None,
    seconds: Sequence[float] | None = None,
    reflectance: Mapping[str, ArrayLike] | Sequence[ArrayLike] | None = None,
    fit: FitSpectra | None = None,
) -> Any:
    """The table of `unscatter regions`, as a DataFrame with a row for each scan, region and map.

    `scans` is a folder that `unscatter invert` wrote, or maps by name or in a list. `regions` is a
    GeoJSON file, a label image, or a dictionary of (x, y, width, height), lists of (x, y) and
    boolean masks. `seconds` has one time for each scan or frame, in place of those that they state.

    To fit the regions' mean spectra, give the scans' `reflectance` by name, with the bands last,
    and a `fit` such as `lambda spectra: server.fit(wavelengths_nm, spectra)`.
    """
    if (reflectance is None) != (fit is None):
        raise InvalidInput("only one of reflectance and fit is given; expected both, or neither")
    shapes = shapes_of(regions)
    cubes = dict(enumerate(reflectance)) if isinstance(reflectance, Sequence) else reflectance or {}
    pictures = list(_pictures(scans, shapes, cubes, fit))
    if not shapes or not pictures:
        raise InvalidInput(f"there is no {'scan' if shapes else 'region'}; expected at least one")
    names = [each[0].facts["scan"] for each in pictures]
    if unknown := set(cubes) - set(names):
        raise InvalidInput(f"reflectance has {unknown.pop()!r}; expected the names of the scans")
    place = names.index(baseline) if baseline in names else baseline or 0
    if not isinstance(place, int) or place not in range(len(names)):
        raise InvalidInput(
            f"baseline is {baseline!r}; expected a number from 0 to {len(names) - 1}, or a "
            "scan's name"
        )
    if seconds is None:
        stated = np.array([each[0].facts["seconds"] for each in pictures])
        stated -= stated[0]
        is_known = np.isfinite(stated).all() and (stated.any() or len(names) == 1)
        seconds = stated.round(3).tolist() if is_known else [math.nan] * len(names)
    if len(seconds) != len(names):
        raise InvalidInput(f"seconds has {len(seconds)} times; expected {len(names)}")

    first = pictures[place]
    rows = [
        row | {"seconds": time}
        for measures, time in zip(pictures, seconds, strict=True)
        for measure, before in zip(measures, first, strict=True)
        for row in measure.rows(before, fit)
    ]
    table = _optional.pandas().DataFrame(rows, columns=_COLUMNS)
    for row in table.dropna(subset="remark").drop_duplicates(["region", "remark"]).itertuples():
        warnings.warn(f"region {row.region!r} in {row.scan}: {row.remark}", stacklevel=2)
    return table
