"""Starts the `unscatter` executable that this package holds."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    folder = Path(__file__).parent
    # Python ignores these, and the executable would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.environ["FONTCONFIG_FILE"] = str(folder / "fonts.conf")
    os.execv(folder / "bin/unscatter", ["unscatter", *sys.argv[1:]])
