"""Walks photons through a skin at 71 wavelengths, and plots that beside the two fast solvers.

python monte_carlo_spectrum.py spectrum.png
"""

import sys

import matplotlib.pyplot as plt

import unscatter

picture = sys.argv[1]
wavelengths_nm = range(450, 801, 5)
skin = unscatter.Model(parameters={"melanin_per_cm": 3, "blood_fraction": 0.02})

figure, ax = plt.subplots()
with unscatter.local() as server:
    for solver in ("montecarlo", "transport", "diffusion"):
        spectrum = server.spectrum(wavelengths_nm, model=skin, solver=solver, standard_error=0.005)
        spectrum.plot(ax, label=solver)
ax.legend()
figure.savefig(picture)
