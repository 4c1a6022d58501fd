"""What each band of a camera sees."""

import csv
import os
import re
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unscatter._arrays import numbers, vector
from unscatter._wire import Fields, expect
from unscatter.errors import InvalidInput


@dataclass(frozen=True, eq=False)
class Responses:
    """Measured responses, which the model is integrated over."""

    wavelengths_nm: ArrayLike
    """Rising."""
    bands: ArrayLike
    """A row for each band, through all of the camera's filters, on any scale."""
    lamp: ArrayLike | None = None
    """The light's spectrum at the same wavelengths. Level unless given."""

    @staticmethod
    def read(path: str | os.PathLike[str]) -> "Responses":
        """From imec's calibration XML, or from CSV with a column for each band.

        The wavelengths come first. A column headed bandpass or filter multiplies all bands, and one
        headed lamp or illuminant is the lamp.
        """
        try:
            text = Path(path).read_text("utf-8-sig").strip()
            return _from_imec(text) if text.startswith("<") else _from_table(text)
        except (ValueError, IndexError, ElementTree.ParseError) as error:
            expected = "imec's XML, or numbers with commas between, in UTF-8"
            raise InvalidInput(f"{path}: {error}; expected {expected}") from None

    @property
    def peaks_nm(self) -> NDArray[np.float64]:
        """The middle of each band's highest peak, to serve as its wavelength."""
        nm = np.array(vector("wavelengths_nm", self.wavelengths_nm))
        middles = []
        for curve in self._curves():
            runs = np.cumsum(curve < curve.max() / 2)
            peak = nm[(runs == runs[curve.argmax()]) & (curve >= curve.max() / 2)]
            middles.append((peak[0] + peak[-1]) / 2 if peak.size else np.nan)
        return np.array(middles)

    def _curves(self) -> NDArray[np.float64]:
        curves = numbers("the responses' bands", self.bands).astype(float)
        if curves.ndim != 2 or curves.shape[1] != np.size(self.wavelengths_nm):
            raise InvalidInput(
                f"the responses' bands have the shape {curves.shape}; expected a row of "
                f"{np.size(self.wavelengths_nm)} values for each band"
            )
        return curves


def _from_table(text: str) -> Responses:
    lines = [line.lstrip("# ") for line in text.splitlines() if line.strip()]
    first = next((i for i, line in enumerate(lines) if re.match(r"[\d.e+]+,", line)), 0)
    rows = list(csv.reader(lines[first:]))
    headings = next(csv.reader(lines[first - 1 : first])) if first else [""] * len(rows[0])
    table = np.array(rows, float)
    nm, *columns = table[table[:, 0].argsort()].T
    bands, through, lamp = [], np.ones_like(nm), None
    for heading, column in zip(headings[1:], columns, strict=True):
        if re.fullmatch("band.?pass|filter", heading.strip().lower()):
            through = through * column
        elif heading.strip().lower() in ("lamp", "illuminant"):
            lamp = column
        else:
            bands.append(column)
    return Responses(nm, through * np.array(bands), lamp)


def _from_imec(text: str) -> Responses:
    def listed(parent: ElementTree.Element, path: str) -> NDArray[np.float64]:
        if (node := parent.find(path)) is None:
            raise ValueError(f"it has no {path}")
        return np.array(node.get("values", node.text or "").replace(",", " ").split(), float)

    root = ElementTree.fromstring(text)
    nm = listed(root, "filter_info/calibration_info/sample_points_nm")
    if len(root.findall("filter_info/filter_zones/filter_zone")) != 1:
        raise ValueError("it is not a mosaic's, with one filter zone")
    bands = sorted(root.iterfind(".//bands/band"), key=lambda band: int(band.get("index", 0)))
    curves = np.array([listed(band, "response") for band in bands])
    lists = (each for each in root.iterfind("system_info//optical_components") if len(each))
    for each in next(lists, ()):
        curves *= np.interp(nm, listed(each, "sample_points_nm"), listed(each, "response"), 0, 0)
    return Responses(nm, curves)


def response_fields(responses: Responses | None) -> Fields | None:
    if responses is None:
        return None
    nm = vector("wavelengths_nm", expect("responses", responses, Responses).wavelengths_nm)

    def curve(values: ArrayLike) -> Fields:
        return {"wavelengths_nm": nm, "values": vector("a response", values)}

    lamp = None if responses.lamp is None else curve(responses.lamp)
    return {"bands": [curve(band) for band in responses._curves()], "lamp": lamp}
