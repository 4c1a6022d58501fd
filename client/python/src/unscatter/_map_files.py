"""Maps in a folder, as `unscatter invert` writes them."""

import json
import re
import tempfile
from collections.abc import Mapping
from datetime import datetime
from importlib.metadata import version
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf import json_format
from numpy.typing import NDArray

from unscatter._wire import message
from unscatter.errors import InvalidInput
from unscatter.maps import NAMES, Maps, Panel, map_fields

# The command line knows its files by how these descriptions begin.
_DESCRIPTIONS = {
    "maps": "Skin maps by unscatter",
    "dermal_absorption": "Dermal absorption in 1/cm by unscatter",
    "panel_white": "The white that unscatter found in the scan",
}
_SAVED = "Maps.save"
_LAYOUT = {"header offset": "0", "data type": "4", "interleave": "bil", "byte order": "0"}
_OWN_KEYS = {*_LAYOUT, "description", "samples", "lines", "bands", "file type", "band names"}
_PANEL_PLACE = ("first_line", "last_line", "first_pixel", "last_pixel")


def _read_header(path: Path) -> dict[str, str]:
    """A list keeps its braces."""
    text = path.read_text(encoding="utf-8", errors="replace")
    fields = re.findall(r"^([^=\n]+)=[ \t]*(\{[^}]*\}|.*)", text, re.MULTILINE)
    return {key.strip().lower(): value.strip() for key, value in fields}


def _read_cube(path: Path) -> NDArray[np.float32]:
    """By any frame, and then by line, band and pixel."""
    header = _read_header(path)
    if any(header.get(key, value).lower() != value for key, value in _LAYOUT.items()):
        raise InvalidInput(f"{path} has another layout than unscatter writes; expected float32 BIL")
    lines, bands, pixels = (int(header[key]) for key in ("lines", "bands", "samples"))
    data = path.with_suffix(".img")
    if (size := data.stat().st_size) != 4 * lines * bands * pixels:
        raise InvalidInput(f"{data} has {size} bytes; expected {4 * lines * bands * pixels}")
    frame = (-1, int(header["lines per frame"])) if "lines per frame" in header else (lines,)
    return np.fromfile(data, "<f4").reshape(*frame, bands, pixels)


def _write_cube(path: Path, cube: NDArray[Any], fields: Mapping[str, object]) -> None:
    bands, pixels = cube.shape[-2:]
    header = {
        "description": f"{{{_DESCRIPTIONS[path.stem]}, from {_SAVED}}}",
        "samples": pixels,
        "lines": cube.size // (bands * pixels),
        "bands": bands,
        "file type": "ENVI Standard",
        **_LAYOUT,
        **({"lines per frame": cube.shape[1]} if cube.ndim == 4 else {}),
        **fields,
    }
    path.write_text("ENVI\n" + "".join(f"{k} = {v}\n" for k, v in header.items()), encoding="utf-8")
    np.ascontiguousarray(cube, "<f4").tofile(path.with_suffix(".img"))


def _read_run(folder: Path) -> dict[str, Any]:
    path = folder / "run.json"
    return dict(json.loads(path.read_text(encoding="utf-8"))) if path.exists() else {}


def stated_time(text: object) -> datetime | None:
    try:
        return datetime.fromisoformat(str(text).replace("Z", "+00:00"))
    except ValueError:
        return None


def stored_time(folder: Path) -> datetime | None:
    header = _read_header(folder / "maps.hdr") if (folder / "maps.hdr").exists() else {}
    return stated_time(_read_run(folder).get("time") or header.get("acquisition time"))


def _load(folder: Path) -> Maps:
    header = _read_header(folder / "maps.hdr")
    names = [name.strip() for name in header.get("band names", "").strip("{}").split(",")]
    if tuple(names[: len(NAMES)]) != NAMES:
        raise InvalidInput(f"{folder / 'maps.hdr'} has other bands than skin maps")
    cube = _read_cube(folder / "maps.hdr")
    arrays: dict[str, NDArray[Any]] = dict(zip(names, np.moveaxis(cube, -2, 0), strict=True))
    arrays["flags"] = arrays["flags"].astype(np.uint32)

    run = _read_run(folder)
    setup = json_format.ParseDict(run.get("settings", {}), message("StreamSetup"), True)
    dermal = folder / "dermal_absorption.hdr"
    white = folder / "panel_white.hdr"
    place = (run.get("calibration") or {}).get("panel")
    return Maps(
        dims=("frame", "line", "pixel")[1 - cube.ndim :],
        wavelengths_nm=np.array(setup.wavelengths_nm),
        dermal_absorption_per_cm=_read_cube(dermal).swapaxes(-1, -2) if dermal.exists() else None,
        panel=Panel(_read_cube(white)[0].T, **place) if place and white.exists() else None,
        notes=tuple(run.get("notes", ())),
        time=stored_time(folder),
        provenance={k: v for k, v in header.items() if k not in {*_OWN_KEYS, "lines per frame"}},
        version=run.get("version", ""),
        device=run.get("device", {}).get("name", ""),
        _used=("StreamSetup", setup.SerializeToString()),
        **map_fields(arrays),
    )


def load_maps(place: str | PathLike[str]) -> Maps:
    folder = Path(place).parent if Path(place).name == "maps.hdr" else Path(place)
    if not (folder / "maps.hdr").exists():
        raise InvalidInput(f"{folder} holds no maps.hdr; expected the folder of one scan's maps")
    try:
        return _load(folder)
    except InvalidInput:
        raise
    except (KeyError, TypeError, ValueError, json_format.ParseError) as error:
        raise InvalidInput(f"the maps in {folder} are damaged: {error!r}") from None


def _write(maps: Maps, folder: Path) -> None:
    time = maps.time and maps.time.isoformat()
    fields = dict(maps.provenance) | ({"acquisition time": time} if time else {})
    arrays = maps.to_dict()
    names = {"band names": f"{{{', '.join(arrays)}}}"}
    _write_cube(
        folder / "maps.hdr", np.stack(list(arrays.values()), -2, dtype="<f4"), fields | names
    )
    listed = ", ".join(map(str, maps.wavelengths_nm))
    bands = {"wavelength units": "Nanometers", "wavelength": f"{{{listed}}}"}
    if maps.dermal_absorption_per_cm is not None:
        dermal = maps.dermal_absorption_per_cm.swapaxes(-1, -2)
        _write_cube(folder / "dermal_absorption.hdr", dermal, fields | bands)
    run: dict[str, Any] = {
        "saved_by": _SAVED,
        "time": time,
        "version": maps.version,
        "client_version": version("unscatter"),
        "device": {"name": maps.device},
        "notes": maps.notes,
        "settings": maps.settings,
    }
    if maps.panel is not None:
        _write_cube(folder / "panel_white.hdr", maps.panel.white.T[None], bands)
        run["calibration"] = {"panel": {key: getattr(maps.panel, key) for key in _PANEL_PLACE}}
    (folder / "run.json").write_text(json.dumps(run, indent=2) + "\n", encoding="utf-8")


def _was_saved(path: Path) -> bool:
    marked = path.with_suffix(".hdr") if path.suffix == ".img" else path
    if not marked.is_file():
        return False
    with marked.open("rb") as file:
        return _SAVED.encode() in file.read(200)


def save_maps(maps: Maps, place: str | PathLike[str]) -> None:
    if len(maps.dims) not in (2, 3):
        raise InvalidInput(f"the maps have the axes {maps.dims}; expected a picture or a video")
    folder = Path(place)
    names = [f"{stem}.{ending}" for stem in _DESCRIPTIONS for ending in ("img", "hdr")]
    earlier = [folder / name for name in (*names, "run.json") if (folder / name).exists()]
    for path in earlier:
        if not _was_saved(path):
            raise InvalidInput(
                f"{path} is not from an earlier save; expected another folder, or that it is "
                "moved away"
            )
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(".part", ".", folder) as drafts:
        _write(maps, Path(drafts))
        written = [draft.replace(folder / draft.name) for draft in list(Path(drafts).iterdir())]
    # Beside the new maps they would mislead.
    if outdated := set(earlier) - set(written):
        aside = next(each for n in count(1) if not (each := folder / f"earlier-{n}").exists())
        aside.mkdir()
        for path in outdated:
            path.replace(aside / path.name)
