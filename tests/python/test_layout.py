"""The lint step's check of the includes."""

import subprocess
import sys

import pytest
from conftest import ROOT


@pytest.mark.parametrize(
    ("includes", "fault"),
    [
        ({"wire/a.h": "core/base/b.h", "core/skin/a.h": "core/mcml/b.h"}, ""),
        ({"core/mcml/a.h": "core/skin/b.h"}, "against the arrows"),
        ({"formats/a.h": "unscatter/v1/skin.pb.h"}, "against the arrows"),
        ({"cli/fit/a.h": "cli/info/a.h", "cli/info/a.h": "cli/fit/a.h"}, "include each other"),
        ({f"wire/{i}.h": "wire/0.h" for i in range(31)}, "wire has 31 source files"),
        ({"core/loose.h": "core/base/b.h"}, "no row"),
    ],
)
def test_a_breach_of_the_layout_is_named(tmp_path, includes, fault):
    for source, header in includes.items():
        (tmp_path / source).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / source).write_text(f'#include "{header}"\n')
    command = [sys.executable, ROOT / ".ci/check_includes.py", *includes]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert fault in done.stderr
    assert done.returncode == (1 if fault else 0)
