"""Libraries that only some methods need."""

import importlib
from typing import Any


def _load(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(f"this needs `pip install {module.split('.')[0]}`") from error


def xarray() -> Any:
    return _load("xarray")


def pandas() -> Any:
    return _load("pandas")


def pyplot() -> Any:
    return _load("matplotlib.pyplot")


def axes_or_new(ax: Any) -> Any:
    return pyplot().subplots(layout="constrained")[1] if ax is None else ax
