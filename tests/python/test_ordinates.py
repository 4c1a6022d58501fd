"""Meshes through the command line and the package, with meshio as the other program."""

import itertools
import subprocess

import meshio
import numpy as np
import pytest
from conftest import UNSCATTER, run
from scipy.spatial import Delaunay

import unscatter
from unscatter import PointSource, Region

REGIONS = [Region(1, 0.5, 40, g=0.8), Region(2, 3, 0, source_per_cm3=2)]
PROBLEM = """mesh_unit = "mm"
refractive_index = 1.37
directions = 86
[[region]]
label = 1
mua_per_cm = 0.5
mus_per_cm = 40
g = 0.8
[[region]]
label = 2
mua_per_cm = 3
mus_per_cm = 0
source_per_cm3 = 2
[[point_source]]
position = [2, 3, 4]
power = 0.25
"""

# A cube of 10 mm. Qhull cuts a lattice into elements of either orientation.
NODES_MM = np.array(list(itertools.product(np.linspace(0, 10, 5), repeat=3)))
_INSIDE = np.all((NODES_MM > 0) & (NODES_MM < 10), axis=1)
NODES_MM[_INSIDE] += np.random.default_rng(1).uniform(-0.5, 0.5, (27, 3))
ELEMENTS = Delaunay(NODES_MM).simplices
LABELS = np.where(NODES_MM[ELEMENTS, 0].mean(axis=1) > 6, 2, 1)


def solve(server, **changes):
    arguments = {
        "nodes_cm": NODES_MM / 10,
        "elements": ELEMENTS,
        "labels": LABELS,
        "regions": REGIONS,
        "point_sources": [PointSource([0.2, 0.3, 0.4], 0.25)],
        "refractive_index": 1.37,
        "directions": 86,
    }
    return server.ordinates(**arguments | changes)


def write_inputs(folder, problem=PROBLEM):
    tags = {"gmsh:physical": [LABELS], "gmsh:geometrical": [LABELS]}
    mesh = meshio.Mesh(NODES_MM, [("tetra", ELEMENTS)], cell_data=tags)
    mesh.write(folder / "cube.msh", "gmsh22", binary=False)
    (folder / "cube.toml").write_text(problem)
    return ["ordinates", folder / "cube.msh", "--problem", folder / "cube.toml", "-o", folder / "o"]


def volumes(grid):
    corners = grid.points[grid.cells[0].data] / 10
    return np.linalg.det(corners[:, 1:] - corners[:, :1]) / 6


def test_binary_gmsh_from_another_writer_and_negative_labels(server, tmp_path):
    nodes = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 1.5]])
    elements, labels = np.array([[0, 1, 2, 3], [1, 2, 3, 4]]), np.array([-10, 7])
    tags = {"gmsh:physical": [[9], labels], "gmsh:geometrical": [[1], [1, 2]]}
    mesh = meshio.Mesh(nodes, [("triangle", [[0, 1, 2]]), ("tetra", elements)], cell_data=tags)
    mesh.write(tmp_path / "old.msh", "gmsh22", binary=True)
    assert run("info", tmp_path / "old.msh")["elements_by_label"] == {"-10": 1, "7": 1}

    regions = [
        Region(label=-10, mua_per_cm=1, mus_per_cm=0, source_per_cm3=1),
        Region(label=7, mua_per_cm=0, mus_per_cm=0),
    ]
    absorbed = server.ordinates(nodes, elements, labels, regions).absorbed_by_region
    assert absorbed[-10] > absorbed[7] == 0


def test_the_files_hold_the_light_that_the_json_and_the_package_report(tmp_path, server):
    report = run(*write_inputs(tmp_path))
    assert report["escaped_fraction"] + report["absorbed_fraction"] == pytest.approx(1, abs=1e-5)
    body, skin = meshio.read(report["fluence"]), meshio.read(report["boundary"])
    assert volumes(body).sum() == pytest.approx(1)
    shining = volumes(body)[body.cell_data["label"][0] == 2].sum()
    assert report["source_power"] == pytest.approx(2 * shining + 0.25)
    corners = skin.points[skin.cells[0].data] / 10
    areas = (
        np.linalg.norm(np.cross(*np.moveaxis(corners[:, 1:] - corners[:, :1], 1, 0)), axis=1) / 2
    )
    assert areas.sum() == pytest.approx(6)
    escaped = areas @ skin.cell_data["flux_per_cm2"][0]
    assert escaped == pytest.approx(report["escaped_fraction"] * report["source_power"])
    assert (tmp_path / "o/light.png").read_bytes().startswith(b"\x89PNG")

    light = solve(server, elements=np.asfortranarray(ELEMENTS.astype(">f8")))
    np.testing.assert_allclose(light.fluence_per_cm2, body.point_data["fluence_per_cm2"], rtol=1e-4)
    assert light.absorbed_by_region[2] == pytest.approx(report["regions"][1]["absorbed_fraction"])
    assert light.settings["scattering_order"] == 3
    assert light.to_xarray().fluence_per_cm2.x_cm.max() == 1
    light.plot().savefig(tmp_path / "flux.png")

    assert run("info", tmp_path / "cube.msh")["volume"] == pytest.approx(1000)
    assert run("info", tmp_path / "cube.toml")["labels"] == [1, 2]


@pytest.mark.parametrize(
    ("problem", "status", "words"),
    [
        (PROBLEM.replace("label = 2", "label = 5"), 2, "region 2 has no properties"),
        (PROBLEM.replace("cm3 = 2", "cm3 = 0").replace("0.25", "0"), 2, "no source"),
        ("max_sweeps = 3\n" + PROBLEM, 1, "no convergence: after 3 sweeps"),
    ],
)
def test_a_failure_is_named_and_leaves_no_files(tmp_path, problem, status, words):
    command = [UNSCATTER, *write_inputs(tmp_path, problem)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (status, "")
    assert words in done.stderr
    assert not list(tmp_path.glob("o/*"))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"elements": ELEMENTS + 1}, "node index 125, which is out of range"),
        ({"elements": ELEMENTS - 1}, "elements holds -1"),
        ({"nodes_cm": NODES_MM.T}, r"shape \(N, 3\)"),
        ({"labels": 3}, "region 3 has no properties"),
        ({"regions": [Region(1, 1, 10)]}, "g is missing"),
    ],
)
def test_bad_arrays_are_named(server, changes, words):
    with pytest.raises(unscatter.InvalidInput, match=words):
        solve(server, **changes)


def test_not_converging_has_its_own_exception(server):
    with pytest.raises(unscatter.NotConverged, match="after 3 sweeps"):
        solve(server, max_sweeps=3)


def test_a_fluence_below_zero_is_a_warning(server):
    source = PointSource(NODES_MM[62] / 10)
    with pytest.warns(UserWarning, match="below zero.*point source"):
        light = solve(server, labels=1, regions=Region(1, 2, 0), point_sources=source)
    assert light.fluence_per_cm2.min() < 0
    with pytest.raises(unscatter.InvalidInput, match="too coarse"):
        solve(server, labels=1, regions=Region(1, 20, 0), point_sources=source)


def test_a_problem_too_large_for_the_device_is_refused(serve):
    with unscatter.connect(serve("--max-memory-mib", 2)["listen"]) as small:
        with pytest.raises(unscatter.NoRoom, match=r"needs \d+ MiB of memory"):
            solve(small)
