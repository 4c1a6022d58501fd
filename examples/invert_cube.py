"""Reads a scan and its references with Spectral Python, inverts it, and plots the maps.

unscatter phantom -o scan
python invert_cube.py scan/scan.hdr scan/white.hdr scan/dark.hdr maps.png
"""

import sys

import spectral

import unscatter

scan, white, dark = (spectral.open_image(header) for header in sys.argv[1:4])

with unscatter.local() as server:
    maps = server.invert(
        scan.open_memmap(),
        scan.bands.centers,
        white=white.open_memmap(),
        dark=dark.open_memmap(),
        axes="line pixel band",
    )

print(maps)
maps.plot().savefig(sys.argv[4])
