"""The bundle's `__main__`: copies the scripts into a temporary folder, and runs the check."""

import signal
import sys
import tempfile
import zipfile
from pathlib import Path

if __name__ == "__main__":
    # So that the folder goes, and the part that is running with it.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    sys.dont_write_bytecode = True
    path = Path(sys.argv[0]).absolute()
    with tempfile.TemporaryDirectory(prefix="gpu-check-") as folder:
        with zipfile.ZipFile(path) as bundle:
            bundle.extractall(folder, [name for name in bundle.namelist() if "/" in name])
        sys.path.insert(0, str(Path(folder, "tools")))
        from gpucheck.check import main

        main(path)
