"""Puts the API's descriptors into the package.

Generated modules would need a protobuf as new as the compiler that built the wheel. Descriptors
load into any, so the package fits into whatever environment a lab has.
"""

import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Descriptors(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        output = "src/unscatter/api.binpb"
        build_data["artifacts"].append(output)
        protos = Path(self.root, "../../proto")
        # A source archive has the descriptors already, and no protos beside it.
        if files := sorted(protos.glob("unscatter/v1/*.proto")):
            protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{protos.resolve()}"]
            names = [file.relative_to(protos).as_posix() for file in files]
            flags = ["--include_imports", f"--descriptor_set_out={Path(self.root, output)}"]
            subprocess.run([*protoc, *flags, *names], check=True)
        elif not Path(self.root, output).exists():
            raise FileNotFoundError(f"{protos} is missing; expected the whole repository")
