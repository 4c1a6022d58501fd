"""Puts the built executable into the wheel, with the libraries, fonts and licences that it needs.

auditwheel would leave out X11's libraries, which Cairo links and a server often lacks.
"""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# Any Linux that has Python has these, and the driver's library must get the system's own.
SYSTEM = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|expat))\.so")
FONTS = Path("/usr/share/fonts/truetype/dejavu")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def oldest_glibc(binaries: list[Path]) -> int:
    """The N of the version 2.N."""
    return max(map(int, re.findall(r"GLIBC_2\.(\d+)", output_of("objdump", "-T", *binaries))))


def licences_of(files: list[Path]) -> dict[str, Path]:
    """Debian's notices, and the full texts that they refer to."""
    owners = output_of("dpkg-query", "--search", *(f"*/{file.resolve().name}" for file in files))
    packages = {line.split(":")[0] for line in owners.splitlines()}
    # Headers whose code is compiled in.
    packages |= {"libcli11-dev", "libeigen3-dev", "librandom123-dev", "nlohmann-json3-dev"}
    packages |= {"libjs-chart.js", "libjs-leaflet"}  # The viewer's scripts.
    found = {name: Path("/usr/share/doc", name, "copyright") for name in packages}
    found |= {f"common/{each.name}": each for each in Path("/usr/share/common-licenses").iterdir()}
    for pattern in ("cuda/EULA.txt", "../share/doc/cuda-cudart-*/copyright"):
        for each in Path("/usr/local").glob(pattern):
            found["cuda-runtime"] = each
    return found


class Server(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        repository = Path(self.root).parents[1]
        self._scratch = tempfile.TemporaryDirectory()
        program = Path(shutil.copy(repository / "build/bin/unscatter", self._scratch.name))
        libraries = [
            Path(path)
            for path in re.findall(r"=> (/\S+)", output_of("ldd", program))
            if not SYSTEM.match(Path(path).name)
        ]
        output_of("strip", program)
        # The older kind of search path, which also serves the libraries' own libraries.
        output_of("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/../lib", program)

        fonts = [FONTS / "DejaVuSans.ttf", FONTS / "DejaVuSans-Bold.ttf"]
        licences = licences_of(libraries + fonts) | {"unscatter": repository / "LICENSE"}
        files = {"bin/unscatter": program}
        files |= {f"lib/{each.name}": each for each in libraries}
        files |= {f"fonts/{each.name}": each for each in fonts}
        files |= {f"licences/{name}": each for name, each in licences.items()}
        for name, source in files.items():
            copy = Path(self._scratch.name, "wheel", name)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, copy)
        build_data["force_include"][f"{self._scratch.name}/wheel"] = "unscatter_server"
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-manylinux_2_{oldest_glibc([program, *libraries])}_x86_64"
