"""Fits every CSV file in a folder, and gathers the results in one table.

Each file has a heading, and then a wavelength in nm and a reflectance on each line.

python fit_folder.py spectra/ fits.csv
"""

import sys
from pathlib import Path

import pandas as pd

import unscatter

files = sorted(Path(sys.argv[1]).glob("*.csv"))
# One column for each file. A wavelength that a file lacks is NaN, and is left out of its fit.
spectra = pd.DataFrame({file.stem: pd.read_csv(file, index_col=0).iloc[:, 0] for file in files})

with unscatter.local() as server:
    fit = server.fit(spectra.index, spectra, axes="band file")

table = fit.to_pandas().set_index(spectra.columns)
table.to_csv(sys.argv[2], index_label="file")
print(table[["melanin_per_cm", "blood_fraction", "oxygen_saturation", "residual_rms"]])
