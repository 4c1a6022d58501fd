"""A client of the unscatter server, with NumPy arrays in and out.

Start with `connect` or `local`, and call the methods of the `Server` that they return.
"""

from importlib.metadata import version

from unscatter.errors import (
    Cancelled,
    DeadlineExceeded,
    Denied,
    InvalidInput,
    NoRoom,
    NotConverged,
    Unavailable,
    UnscatterError,
)
from unscatter.lines import References
from unscatter.maps import Fit, Flag, Line, Maps, Panel
from unscatter.model import Chromophore, Fitted, Model, Probe, Unmixing
from unscatter.monte_carlo import Beam, Fibre, Grid, Layer, Run, Simulation
from unscatter.ordinates import Light, PointSource, Region
from unscatter.server import Server
from unscatter.spectra import LayerOptics, Spectrum, Unmixed
from unscatter.start import connect, local
from unscatter.status import Latency, OpenCall, Status

__version__ = version("unscatter")

__all__ = [
    "Beam",
    "Cancelled",
    "Chromophore",
    "DeadlineExceeded",
    "Denied",
    "Fibre",
    "Fit",
    "Fitted",
    "Flag",
    "Grid",
    "InvalidInput",
    "Latency",
    "Layer",
    "LayerOptics",
    "Light",
    "Line",
    "Maps",
    "Model",
    "NoRoom",
    "NotConverged",
    "OpenCall",
    "Panel",
    "PointSource",
    "Probe",
    "References",
    "Region",
    "Run",
    "Server",
    "Simulation",
    "Spectrum",
    "Status",
    "Unavailable",
    "Unmixed",
    "Unmixing",
    "UnscatterError",
    "connect",
    "local",
]
