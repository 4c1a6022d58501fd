"""Draws docs/cross-talk.png: how each estimator moves when something else in the skin changes.

Needs matplotlib, and `unscatter` on the path.
"""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import matplotlib.pyplot as plt

SKIN = {"melanin": 3.0, "blood": 0.02, "oxygen": 0.7}


@dataclass
class Panel:
    title: str
    varied: str
    label: str
    values: list[float]
    estimators: list[str]  # The model's fit comes last.


PANELS = [
    Panel(
        "Melanin, as only oxygen changes",
        "oxygen",
        "oxygen saturation",
        [0.1, 0.3, 0.5, 0.7, 0.9],
        ["dawson_melanin", "kollias_slope", "stamatas_melanin_iterated", "melanin_per_cm"],
    ),
    Panel(
        "Blood, as only melanin changes",
        "melanin",
        "melanin, 1/cm",
        [1, 2, 3, 5, 8, 12],
        ["dawson_erythema", "dawson_erythema_corrected", "stamatas_oxy", "blood_fraction"],
    ),
    Panel(
        "Oxygen, as only melanin changes",
        "melanin",
        "melanin, 1/cm",
        [1, 2, 3, 5, 8, 12],
        ["saturation_540_548", "saturation_660_817", "oxygen_saturation"],
    ),
]


def estimates(skin: dict[str, float]) -> dict[str, float]:
    flags = [f"--{name}={value}" for name, value in skin.items()]
    spectrum = subprocess.check_output(["unscatter", "spectrum", "--wavelengths=400:900:2", *flags])
    fit = ["unscatter", "fit", "/dev/stdin", "--indices", "--json"]
    result: dict[str, float] = json.loads(subprocess.check_output(fit, input=spectrum))[0]
    return result


def main() -> None:
    reference = estimates(SKIN)
    figure, axes = plt.subplots(1, 3, figsize=(13, 4.2), layout="constrained")
    for panel, axis in zip(PANELS, axes, strict=True):
        found = [estimates(SKIN | {panel.varied: value}) for value in panel.values]
        for name in panel.estimators:
            change = [100 * (each[name] / reference[name] - 1) for each in found]
            if name == panel.estimators[-1]:
                axis.plot(panel.values, change, "k", linewidth=3, label="the model's fit")
            else:
                axis.plot(panel.values, change, "o-", label=name)
        axis.set(title=panel.title, xlabel=panel.label, ylabel="change in the estimate, %")
        axis.legend(frameon=False)
    figure.savefig(Path(__file__).parents[1] / "docs" / "cross-talk.png", dpi=90)


if __name__ == "__main__":
    main()
