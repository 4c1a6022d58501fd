"""Further outputs, phase functions and training sets, from Python and from the command line."""

import io
import json
import math
import sys

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, attempt, output_of, run

import unscatter
from unscatter import Beam, Fibre, Grid, InvalidInput, Layer, Run

MCI = "1.0\n1\na.mco A\n20000\n0.01 0.01\n10 10 1\n2\n1\n1.4 2 80 0.8 0.05\n1.4 1 60 0.8 0.1\n1\n"
FLAGS = [
    *("--incidence-deg", 30, "--fibre", "0.1:0.05@90", "--phase", "2=modified:0.9:0.8"),
    *("--paths", "--time-ps", "0:50:5", "--spatial-frequencies-per-cm", "0,2", "--map", "8:6:0.05"),
]
MODIFIED = unscatter.ModifiedHenyeyGreenstein(0.9, 0.8)
EVERYTHING = Run(
    [Layer(1.4, 2, 80, 0.8, 0.05), Layer(1.4, 1, 60, None, 0.1, MODIFIED)],
    20_000,
    beam=Beam(incidence_deg=30),
    fibres=[Fibre(0.1, 0.05, azimuth_deg=90)],
    grid=Grid(nx=8, ny=6, dxy_cm=0.05),
    profiles=["reflectance_xy_per_cm2", "transmittance_xy_per_cm2"],
    paths=True,
    time_ps=(0, 50, 5),
    spatial_frequencies_per_cm=[0, 2],
)


def test_the_command_and_python_give_the_same_further_outputs(server, tmp_path):
    (tmp_path / "a.mci").write_text(MCI)
    (theirs,) = run("mcml", tmp_path / "a.mci", "--totals-only", "--seed", 1, *FLAGS)
    ours = server.simulate(EVERYTHING, seed=1)
    for details, keys in [
        (ours.reflected, theirs),
        (ours.transmitted, theirs["transmitted"]),
        (ours.collected[0], theirs["fibres"][0]),
    ]:
        for name, value in vars(details).items():
            assert np.array(value).tolist() == keys.get(name), name
    assert ours.collected[0].spatial_frequency_amplitude is None
    assert ours.profiles["reflectance_xy_per_cm2"].tolist() == theirs["reflectance_xy_per_cm2"]
    assert ours.mean_cosines == pytest.approx([0.8, 0.72], abs=1e-5)
    assert "mean cosine of 0.720" in theirs["notes"][0]

    assert ours.centres["time_ps"] == pytest.approx(np.array(theirs["time_edges_ps"][1:]) - 2.5)
    assert ours.reflected.mean_time_ps == pytest.approx(
        1.4 * ours.reflected.mean_path_cm.sum() / 0.0299792458, 1e-4
    )
    dataset = ours.to_xarray()
    assert dataset.mean_path_cm.dims == ("detector", "layer")
    assert (
        dataset.time_of_flight.sel(detector="fibre_1").sum() <= ours.collected_fraction[0] * 1.001
    )
    light = dataset.transmittance_xy_per_cm2
    assert light.weighted(light.x_cm > 0).sum() > 1.2 * light.weighted(light.x_cm < 0).sum()
    assert len([ax for ax in ours.plot().axes if ax.get_title()]) == 6


def test_the_command_prints_draws_and_saves_further_outputs(tmp_path):
    (tmp_path / "a.mci").write_text(MCI)
    done = attempt("mcml", "a.mci", "-o", "out", "--plot", *FLAGS, cwd=tmp_path)
    assert "transmitted: mean path in layer 2" in done.stdout, done.stderr
    saved = json.loads((tmp_path / "out/a.mco.json").read_text())
    assert np.shape(saved["transmittance_xy_per_cm2"]) == (6, 8)
    assert (tmp_path / "out/a.mco.png").stat().st_size > 50_000


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--incidence-deg", 90], "incidence_deg is 90"),
        (["--source-depth-cm", 1], "outside the layers"),
        (["--time-ps", "0:1e6:1"], "from 1 to 10000"),
        (["--phase", "3=modified:0.9:0.8"], "layer 3; expected 1 to 2"),
        (["--phase", "table:negative.csv"], "at 90 degrees is -1"),
        (["--phase", "table:empty.csv"], "empty"),
        (["--map", "5000:5000:0.01"], "nx = 5000"),
    ],
)
def test_the_command_names_bad_input(tmp_path, flags, words):
    (tmp_path / "a.mci").write_text(MCI)
    (tmp_path / "negative.csv").write_text("0,1\n90,-1\n180,1\n")
    (tmp_path / "empty.csv").write_text("")
    done = attempt("mcml", "a.mci", *flags, cwd=tmp_path)
    assert (done.returncode, words in done.stderr) == (2, True), done.stderr


def test_each_phase_function_reaches_the_server(server):
    angles = np.linspace(0, 180, 721)
    phases = {
        unscatter.TwoTerm(0.9, -0.3, 0.75): 0.6,
        unscatter.Gegenbauer(0.7, 0.5): 0.7,
        unscatter.MieSpheres(10 * 0.5 / (math.pi * 1.4), 500, 0.75 * 1.4): 0.896473,
        unscatter.PhaseTable(angles, 1 + np.cos(np.radians(angles))): 1 / 3,
    }
    result = server.simulate(Run([Layer(1.4, 1, 10, None, 0.1, each) for each in phases], 1e4))
    assert result.mean_cosines == pytest.approx(list(phases.values()), abs=1e-4)
    with pytest.raises(InvalidInput, match="phase is a str"):
        server.simulate(Run([Layer(1.4, 1, 10, None, 0.1, "mie")]))


def test_a_probes_spectrum_has_its_phase_function(server):
    def signal(phase):
        probe = unscatter.Probe(0.025, 0, 0.01, phase=phase)
        model = unscatter.Model("homogeneous", {"anisotropy": 0.8}, probe=probe)
        return server.spectrum([650], model=model, solver="montecarlo", photons=1e5, seed=1)

    plain, modified = signal(None), signal(unscatter.ModifiedHenyeyGreenstein(0.9, 8 / 9))
    assert modified.layers[0].mus_per_cm == pytest.approx(plain.layers[0].mus_per_cm, 1e-4)
    assert modified.reflectance > 1.1 * plain.reflectance


def test_a_maps_grid_alone_asks_for_maps_and_a_table_may_fall(server):
    def simulate(order):
        phase = unscatter.PhaseTable([0, 30, 180][::order], [9, 2, 1][::order])
        layer = unscatter.Layer(1.4, 1, 100, None, 0.02, phase)
        grid = unscatter.Grid(nx=4, ny=2, dxy_cm=0.01)
        run = unscatter.Run([layer], 1e4, grid=grid, fibres=unscatter.Fibre(0.02, 0.01))
        return server.simulate(run, seed=1)

    rising, falling = simulate(1), simulate(-1)
    assert {name: each.shape for name, each in rising.profiles.items()} == {
        "reflectance_xy_per_cm2": (2, 4),
        "transmittance_xy_per_cm2": (2, 4),
    }
    assert falling.collected_fraction[0] == rising.collected_fraction[0] > 0
    assert rising.plot().axes[1].get_aspect() == 1


def test_arrays_of_skins_give_each_ones_spectrum(server, monkeypatch):
    monkeypatch.setattr("unscatter.skin_sets._VALUES_IN_A_CALL", 1000)
    nm, melanin, blood = [450, 560, 800], np.array([[2], [20]]), np.array([0.005, 0.02, 0.1])
    spectra = server.spectrum(nm, melanin_per_cm=melanin, blood_fraction=blood, gain=0.9)
    for i, j in np.ndindex(2, 3):
        one = server.spectrum(nm, melanin_per_cm=melanin[i, 0], blood_fraction=blood[j], gain=0.9)
        # One skin is read from the table.
        np.testing.assert_allclose(spectra.reflectance[i, j], one.reflectance, atol=2e-4)
    assert spectra.to_xarray().reflectance.dims == ("skin_0", "skin_1", "wavelength_nm")
    assert len(spectra.plot().axes[0].lines) == 6
    with pytest.raises(InvalidInput, match="skin 6: oxygen_saturation is 70"):
        server.spectrum(nm, oxygen_saturation=[0.5] * 5 + [70])
    with pytest.raises(InvalidInput, match="one value for each skin"):
        server.spectrum(nm, gain=[1, 1], offset=[0, 0, 0])
    with pytest.raises(InvalidInput, match="expected transport for many skins"):
        server.spectrum(nm, gain=[1, 1], solver="diffusion")


def test_a_table_of_skins_is_solved_alike_by_the_command_and_python(server, tmp_path):
    table = pd.DataFrame({"layer2_thickness_cm": [0.02, 0.1], "layer3_blood_fraction": [0.1, 0]})
    table.to_csv(tmp_path / "skins.csv")
    ours = server.spectrum([500, 600], skins=table, melanin_per_cm=3).reflectance
    flags = ["--skins", tmp_path / "skins.csv", "--wavelengths", "500,600", "--melanin", 3]
    printed = pd.read_csv(io.StringIO(attempt("spectrum", *flags).stdout))
    assert list(printed) == [*table, "500", "600"]
    np.testing.assert_allclose(printed[["500", "600"]], ours, rtol=1e-6)
    np.testing.assert_allclose(run("spectrum", *flags)["reflectance"], ours, rtol=1e-6)
    three = {"upper_dermis_thickness_cm": 0.02, "lower_blood_fraction": 0.1, "melanin_per_cm": 3}
    np.testing.assert_allclose(server.spectrum([500, 600], **three).reflectance, ours[0], rtol=1e-6)


def test_a_lone_skin_with_an_empty_cell_is_refused(tmp_path):
    (tmp_path / "skins.csv").write_text("melanin_per_cm,blood_fraction\n3,\n")
    errors = attempt("spectrum", "--skins", tmp_path / "skins.csv").stderr
    assert "expected a number under each name" in errors


def test_the_probe_example_falls_with_absorption_and_distance(tmp_path):
    output_of(sys.executable, ROOT / "examples/probe_table.py", 2e4, cwd=tmp_path)
    table = np.load(tmp_path / "probe_table.npz")["collected_fraction"]
    assert (table[0] > table[-1]).all()
    assert (table[..., 0] > table[..., -1]).all()


def test_the_oximeter_example_finds_less_light_in_dark_skin():
    rows = output_of(sys.executable, ROOT / "examples/oximeter_paths.py", 2e4).splitlines()[1:4]
    _, signal, red, infrared, _ = np.loadtxt(rows).T
    assert signal[0] > 2 * signal[2]
    assert (np.minimum(red, infrared) > 1).all()


def test_the_training_example_saves_a_spectrum_for_each_skin(tmp_path):
    output_of(sys.executable, ROOT / "examples/training_set.py", 12, cwd=tmp_path)
    saved = np.load(tmp_path / "training_set.npz")
    assert saved["reflectance"].shape == (12, 51)
    assert np.corrcoef(np.log(saved["skins"][:, 0]), saved["reflectance"][:, 20])[0, 1] < -0.9
