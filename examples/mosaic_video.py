"""Streams a mosaic camera's raw frames, and prints each frame's median saturation.

unscatter phantom --mosaic-frames 10 --pixels 512 --lines 272 -o video
python mosaic_video.py video
"""

import sys
from pathlib import Path

import numpy as np
import spectral

import unscatter

folder = Path(sys.argv[1])
scan, white, dark = (
    spectral.open_image(str(folder / f"{name}.hdr")).open_memmap()[..., 0]
    for name in ("scan", "white", "dark")
)
frames = scan.reshape(-1, *white.shape)  # A camera's driver would yield these one by one.
responses = unscatter.Responses.read(folder / "responses.csv")

with unscatter.local() as server:
    for maps in server.invert_frames(
        frames,
        responses.peaks_nm,
        responses=responses,
        mosaic=(4, 4),
        white=white,
        dark=dark,
        saturation_level=4095,
        pool=1,
    ):
        print(maps.index, np.median(maps.oxygen_saturation[maps.is_skin]))
