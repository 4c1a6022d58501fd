"""Droplets through the command line and the package, with miepython as the other program."""

import dataclasses
import subprocess

import matplotlib.pyplot as plt
import miepython
import numpy as np
import pandas as pd
import pytest
import spectral
from conftest import UNSCATTER, output_of, run

import unscatter
from unscatter import Diagrams, Optics, Scatterer, SizingFlag

ANGLES = np.linspace(75, 105, 200)
RADII = [5210, 5104, 4996, 4890]
GLYCOL = [Scatterer(1.45, "perpendicular"), Scatterer(1.46, "parallel")]
FLAGS = "--index 1.45 --polarisation perpendicular --index 1.46 --polarisation parallel".split()
FRAME_BYTES = 614_400


def amplitudes(index, radius_nm, wavelength_nm, angles=ANGLES):
    size = 2 * np.pi * radius_nm / wavelength_nm
    return miepython.S1_S2(index, size, np.cos(np.radians(angles)), norm="wiscombe")


def diagrams_of(index, wavelength_nm, which):
    return np.array([abs(amplitudes(index, each, wavelength_nm)[which]) ** 2 for each in RADII])


def refusal(*arguments):
    done = subprocess.run(
        [UNSCATTER, "droplet", *map(str, arguments)], capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (2, ""), done.stderr
    return done.stderr


@pytest.fixture(scope="module")
def movie(tmp_path_factory):
    folder = tmp_path_factory.mktemp("droplet")
    output_of(
        UNSCATTER,
        "droplet",
        "phantom",
        "-o",
        folder,
        "--frames",
        30,
        "--first-nm",
        6000,
        "--last-nm",
        4000,
    )
    return folder


def frames_of(movie):
    chunks = (movie / "movie.avi").read_bytes().split(b"00db" + FRAME_BYTES.to_bytes(4, "little"))
    return chunks[1:]


def decoded(frame):
    upper, lower = np.frombuffer(frame, "u1").reshape(480, 640, 2).transpose(2, 0, 1)
    reversed_bits = np.array([int(f"{byte >> 2:06b}"[::-1], 2) for byte in range(256)])
    return upper.astype(int) << 6 | reversed_bits[lower]


@pytest.mark.parametrize(
    ("index", "radius_nm"), [(1.33, 50), (0.75, 800), (1.5 - 1j, 3000), (1.47 - 1e-5j, 30_000)]
)
def test_amplitudes_agree_with_miepython(server, index, radius_nm):
    angles = np.linspace(0, 180, 181)
    ours = server.mie(radius_nm, 500, index, angles)
    # Its time runs the other way, and both series end where Wiscombe's does.
    for own, theirs in zip(
        (ours.s1, ours.s2), amplitudes(index, radius_nm, 500, angles), strict=True
    ):
        np.testing.assert_allclose(own.conj(), theirs, atol=1e-7 * abs(theirs).max())


def test_two_files_of_diagrams_are_fitted_with_their_weights(server, tmp_path):
    weight = np.linspace(0.2, 1, len(ANGLES))
    red, blue = diagrams_of(1.45, 658, 0) * weight, diagrams_of(1.46, 458, 1)
    table = {"angle": ANGLES, "sensor_weight": weight} | dict(zip(["=a", *"bcd"], red, strict=True))
    pd.DataFrame(table).to_csv(tmp_path / "red.csv", index=False)
    np.savetxt(tmp_path / "blue.txt", np.vstack([ANGLES, blue]).T)
    command = [
        "fit",
        tmp_path / "red.csv",
        tmp_path / "blue.txt",
        *FLAGS,
        "--radius-nm",
        "4890:6000:2",
    ]
    command += ["--wavelength-nm", 658, "--wavelength-nm", 458]
    fits = run("droplet", *command, "--track", "--period-ms", 40, "-o", tmp_path)
    assert [each["radius_nm"] for each in fits] == RADII
    assert [each["flag_names"] for each in fits] == [[], [], [], ["on_the_edge"]]
    written = pd.read_csv(tmp_path / "radii.csv")
    assert list(written.radius_nm) == RADII
    assert (written.name[0], written.time_s[3]) == ("'=a", 0.12)
    assert (tmp_path / "radii.png").read_bytes().startswith(b"\x89PNG")
    assert "--wavelength-nm is given 1 time" in refusal(*command[:-2])

    colours = [
        Diagrams(ANGLES, red, 658, 1.45, "perpendicular", weight),
        Diagrams(ANGLES, blue, 458, 1.46, "parallel"),
    ]
    radii = server.fit_diagrams(colours, (4890, 6000, 2), track=True)
    assert list(radii.to_xarray().radius_nm) == RADII
    np.testing.assert_allclose(radii.ambiguity, [each["ambiguity"] for each in fits], rtol=0.05)
    plt.close(radii.plot())
    with pytest.raises(unscatter.InvalidInput, match="a row of 200 angles"):
        server.fit_diagrams(dataclasses.replace(colours[0], intensities=red.T), (4890, 6000, 2))


def test_a_damaged_and_truncated_movie_keeps_its_whole_frames(movie, tmp_path):
    whole = (movie / "movie.avi").read_bytes()
    fifth = whole.index(frames_of(movie)[5])
    (tmp_path / "cut.avi").write_bytes(
        whole[: fifth + 100] + b"JUNK\4\0\0\0abcd" + whole[fifth + 100 : -1000]
    )
    assert run("info", tmp_path / "cut.avi")["damaged_frames"] == 1
    command = ["movie", tmp_path / "cut.avi", *FLAGS, "--rays", "1e7", "-o", tmp_path / "out"]
    report = run("droplet", *command, "--radius-nm", "3000:7000:2", "--track")
    assert (report["frames"], report["truncated"], report["flagged"]["damaged"]) == (29, True, 1)
    assert "inside frame 29" in report["notes"][0]

    radii, truth = pd.read_csv(tmp_path / "out/radii.csv"), pd.read_csv(movie / "truth.csv")[:29]
    truth.loc[5, "radius_nm"] = np.nan
    np.testing.assert_allclose(radii.radius_nm, truth.radius_nm, atol=10)
    np.testing.assert_allclose(radii.time_s, truth.time_s)
    assert radii.flag_names[5] == "damaged"
    diagrams = spectral.open_image(str(tmp_path / "out/diagrams.hdr")).open_memmap()
    assert list(np.isnan(diagrams).any(axis=(1, 2))) == [i == 5 for i in range(29)]
    angles = pd.read_csv(tmp_path / "out/angles.csv").red_deg
    exact = abs(amplitudes(1.45, truth.radius_nm[0], 658, angles.to_numpy())[0]) ** 2
    assert np.corrcoef(exact, diagrams[0, :, 0])[0, 1] > 0.99

    assert "the limits are" in refusal(*command, "--radius-nm", "3000:7000:0.001")
    plt.imsave(tmp_path / "mask.png", np.zeros((480, 640, 3)))
    masked = [*command, "--radius-nm", "3000:7000:2", "--no-align", "--mask", tmp_path / "mask.png"]
    assert "is empty" in refusal(*masked)
    again = [
        "--optics",
        tmp_path / "out/optics.toml",
        "--no-align",
        "--colour",
        "red",
        "--rays",
        "1e6",
    ]
    assert (
        run("droplet", "movie", tmp_path / "cut.avi", *again, "-o", tmp_path / "out")["frames"]
        == 29
    )
    # What a truncated movie gives is kept beside the earlier result.
    assert (tmp_path / "out/radii.csv").exists()
    beside = {each.stem for each in (tmp_path / "out/incomplete-1").iterdir()}
    assert beside >= {"angles", "diagrams", "result"}
    assert "radii" not in beside
    (tmp_path / "cut.avi").write_bytes(whole[:300_000])
    assert "no whole frame" in refusal(*command, "--radius-nm", "3000:7000:2")


def test_a_sensor_of_fewer_bits_is_seen_to_clip(movie, tmp_path):
    counts = np.array([decoded(each) for each in frames_of(movie)[:2]])
    assert counts.max() > 4095
    np.minimum(counts, 4095).astype("<u2").tofile(tmp_path / "frames.raw")
    flags = ["--no-align", "--rays", "2e6", "-o", tmp_path / "out"]
    report = run("droplet", "movie", tmp_path / "frames.raw", *flags)
    assert "clipped at 4095" in report["notes"][0]


def test_the_package_aligns_and_streams_as_the_command_line_does(server, movie, tmp_path):
    frames = frames_of(movie)
    summed = np.mean([decoded(each) for each in frames], axis=0)
    maps = server.trace_optics(summed=summed, rays=1e6, probes=[(5, 0), (40, 0)])
    flags = ["--summed", movie / "movie.avi", "--rays", "1e6", "--ray", 5, "-o", tmp_path]
    report = run("droplet", "optics", *flags)
    np.testing.assert_allclose(
        maps.optics.droplet_mm, Optics.from_toml(tmp_path / "optics.toml").droplet_mm, atol=1e-4
    )
    np.testing.assert_allclose(
        maps.optics.droplet_mm, Optics.from_toml(movie / "truth.toml").droplet_mm, atol=0.015
    )
    assert report["colours"][0]["probes"][0]["y_mm"] == pytest.approx(
        maps.landings_mm[0, 0, 0], abs=1e-4
    )
    assert np.isnan(maps.landings_mm[0, 1]).all()
    written = spectral.open_image(str(tmp_path / "maps_blue.hdr")).open_memmap()
    assert written[240, 400, 0] == pytest.approx(
        float(maps.to_xarray().azimuth_deg[1, 240, 400]), abs=0.01
    )
    plt.close(maps.plot(summed))

    def sized(some, **options):
        return server.size_frames(some, maps.optics, GLYCOL, (3000, 7000, 4), rays=5e6, **options)

    packed = list(sized(frames[:4], packing="pike"))
    truth = pd.read_csv(movie / "truth.csv").radius_nm[:4]
    np.testing.assert_allclose([each.radius_nm for each in packed], truth, atol=10)
    plain = sized([decoded(frames[0]), np.zeros((480, 640), "u2"), decoded(frames[0]).T])
    np.testing.assert_array_equal(next(plain).diagrams, packed[0].diagrams)
    assert next(plain).flags == SizingFlag.NO_SIGNAL
    with pytest.raises(unscatter.InvalidInput, match=r"frame 2 .* \(480, 640\)"):
        next(plain)
    with pytest.raises(unscatter.InvalidInput, match="no ray passes"):
        next(server.size_frames(frames, Optics("pike", droplet_mm=(0, 30, 0))))
