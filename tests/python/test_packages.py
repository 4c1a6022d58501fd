"""What users install, and the examples, tried outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys

import matplotlib.pyplot as plt
import pandas as pd
import pytest
from conftest import ROOT, UNSCATTER, output_of, run

EXAMPLES = ROOT / "examples"


@pytest.fixture(scope="module")
def packages():
    folder = ROOT / "build/packages"
    return {
        "deb": next(folder.glob("*.deb")),
        "wheel": next(folder.glob("unscatter-*.whl")),
        "server": next(folder.glob("unscatter_server-*.whl")),
    }


@pytest.fixture(scope="module")
def unpacked(packages, tmp_path_factory):
    """The .deb's files, without changing this machine."""
    root = tmp_path_factory.mktemp("deb")
    output_of("dpkg", "--extract", packages["deb"], root)
    return root


def test_the_deb_names_what_it_needs_and_has_its_service(packages, unpacked):
    depends = output_of("dpkg", "--field", packages["deb"], "Depends")
    needed = output_of(ROOT / "deploy/runtime-packages", unpacked / "usr/bin/unscatter").split()
    assert [name for name in [*needed, "fonts-dejavu-core"] if name not in depends] == []
    assert "/usr/bin/unscatter" in (unpacked / "lib/systemd/system/unscatter.service").read_text()
    assert (unpacked / "etc/unscatter/unscatter.toml").exists()
    assert str(ROOT) not in output_of("ldd", unpacked / "usr/bin/unscatter")


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        (["in"], ["invert", "info"]),
        (["invert", "--whi"], ["--white", "--white-lines", "--white-region"]),
        (["serve", "--device", "c"], ["cuda", "cpu"]),
        (["droplet", "m"], ["movie"]),
        (["droplet", "fit", "--polarisation", "pa"], ["parallel"]),
    ],
)
def test_the_shell_completes(unpacked, words, offered):
    script = """. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _unscatter "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}" """
    completion = unpacked / "usr/share/bash-completion/completions/unscatter"
    program = unpacked / "usr/bin/unscatter"
    assert output_of("bash", "-c", script, completion, program, *words).split() == offered


@pytest.mark.parametrize("source", ["wheels", "git"])
def test_a_new_environment_inverts_a_phantom(packages, unpacked, tmp_path, source):
    """With the two wheels alone, or with the client from git and the server from the .deb."""
    requirements = [packages["wheel"], packages["server"]]
    if source == "git":
        copy = tmp_path / "repository"
        for folder in ("proto", "client/python"):
            shutil.copytree(ROOT / folder, copy / folder)
        shutil.copy(ROOT / ".gitignore", copy)
        git = ["git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for step in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
            output_of(*git, *step)
        requirements = [f"git+{copy.as_uri()}#subdirectory=client/python"]
    output_of(sys.executable, "-m", "venv", tmp_path / "venv")
    # Neither a compiler nor protoc is on the path.
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    environment = {k: v for k, v in os.environ.items() if not k.startswith("UNSCATTER_")}
    environment["PATH"] = f"{unpacked}/usr/bin:{tmp_path}/bin" if source == "git" else ""
    program = "unscatter" if source == "git" else tmp_path / "venv/bin/unscatter"
    there = {"cwd": tmp_path, "env": environment}
    output_of(tmp_path / "venv/bin/pip", "install", "--no-compile", *requirements, **there)

    size = ["--pixels", 30, "--lines", 8, "--bands", 61]
    output_of(program, "phantom", "-o", ".", "--scene", "patch", "--ideal", *size, **there)
    script = """import numpy as np, unscatter
scan, white, dark = (np.fromfile(f"{n}.img", "u2").reshape(-1, 61, 30) for n in ("scan", "white", "dark"))
maps = unscatter.local().invert(scan, range(400, 1001, 10), white=white, dark=dark, priors="none")
truth = np.fromfile("truth.img", "f4").reshape(8, -1, 30)
print(np.median(abs(maps.melanin_per_cm / truth[:, 0] - 1)))"""  # noqa: E501
    assert float(output_of(tmp_path / "venv/bin/python", "-c", script, **there)) < 0.02


def test_the_servers_wheel_has_its_own_libraries_fonts_and_licences(packages, tmp_path):
    output_of(sys.executable, "-m", "pip", "install", "--target", tmp_path, packages["server"])
    package = tmp_path / "unscatter_server"
    outside = re.findall(r"(\S+) => /(?:usr/)?lib", output_of("ldd", package / "bin/unscatter"))
    assert {name.split(".")[0] for name in outside} <= {
        "libc",
        "libm",
        "libstdc++",
        "libgcc_s",
        "libexpat",
    }
    assert {"libgrpc29", "libcairo2", "fonts-dejavu-core", "unscatter"} <= set(
        os.listdir(package / "licences")
    )

    # Fontconfig finds no font where it is told to look, as on a machine without any.
    (tmp_path / "none.conf").write_text("<fontconfig/>")
    bare = os.environ | {
        "FONTCONFIG_FILE": str(tmp_path / "none.conf"),
        "PYTHONPATH": str(tmp_path),
    }
    plot = ["spectrum", "--device", "cpu", "--plot"]
    output_of(tmp_path / "bin/unscatter", *plot, tmp_path / "wheel.png", env=bare)
    output_of(UNSCATTER, *plot, tmp_path / "without.png", env=bare)
    output_of(UNSCATTER, *plot, tmp_path / "with.png")
    wheel, without, usual = (
        plt.imread(tmp_path / f"{name}.png") for name in ("wheel", "without", "with")
    )
    assert abs(wheel - usual).mean() < 0.7 * abs(without - usual).mean()


def test_the_camera_loop_builds_against_the_installed_library(serve, server, tmp_path):
    prefix = tmp_path / "prefix"
    output_of("cmake", "--install", ROOT / "build", "--component", "client", "--prefix", prefix)
    assert subprocess.run(["grep", "-rIq", ROOT, prefix]).returncode == 1
    source = shutil.copytree(EXAMPLES / "camera_loop", tmp_path / "source")
    output_of("cmake", "-G", "Ninja", "-S", source, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", tmp_path)
    last = output_of(tmp_path / "camera_loop", serve()["listen"]).splitlines()[-1]
    assert last.startswith("line 9: saturation")
    saturation, sd = map(float, last.split()[-3::2])
    assert abs(saturation - 0.7) < sd < 0.3
    source = (EXAMPLES / "camera_loop/camera_loop.cpp").read_text()
    shown = [json.loads(f"[{values}]") for values in re.findall(r"<double> k\w+ = {(.*)}", source)]
    assert saturation == pytest.approx(server.fit(*shown).oxygen_saturation, abs=0.01)


def test_the_monte_carlo_example_plots(tmp_path):
    output_of(sys.executable, EXAMPLES / "monte_carlo_spectrum.py", tmp_path / "plot.png")
    assert (tmp_path / "plot.png").stat().st_size > 20_000


def test_the_folder_example_makes_a_table(server, tmp_path):
    alone = {}
    for melanin, step in [(2, 5), (9, 10)]:
        spectrum = server.spectrum(range(450, 801, step), melanin_per_cm=melanin)
        spectrum.to_xarray().reflectance.to_pandas().to_csv(tmp_path / f"skin {melanin}.csv")
        fit = server.fit(spectrum.wavelengths_nm, spectrum.reflectance, fwhm_nm=5)
        alone[f"skin {melanin}"] = fit.melanin_per_cm
    output_of(sys.executable, EXAMPLES / "fit_folder.py", tmp_path, tmp_path / "table.txt")
    table = pd.read_csv(tmp_path / "table.txt", index_col="file")
    assert table.melanin_per_cm.to_dict() == pytest.approx(alone, rel=0.01)
    assert all(abs(table.melanin_per_cm - [2, 9]) < table.melanin_per_cm_sd)


def test_the_cube_example_inverts(phantom, tmp_path):
    files = [phantom["scan"], phantom["white"], phantom["dark"], tmp_path / "maps.png"]
    printed = output_of(sys.executable, EXAMPLES / "invert_cube.py", *files)
    assert "(line: 60, pixel: 200)" in printed
    flags = ["--white", phantom["white"], "--dark", phantom["dark"], "-o", tmp_path / "maps"]
    expected = run("invert", phantom["scan"], *flags)["median"]["melanin_per_cm"]
    melanin = float(printed.split("melanin_per_cm=")[1].split()[0])
    assert melanin == pytest.approx(expected, rel=0.05)
    assert (tmp_path / "maps.png").exists()
