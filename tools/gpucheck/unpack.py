"""The bundle's `__main__`: unpacks the rest into a temporary folder, and runs the check."""

import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

PAYLOAD = "payload.tar.xz"

if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="gpu-check-") as folder:
        with (
            zipfile.ZipFile(sys.argv[0]) as bundle,
            tarfile.open(fileobj=bundle.open(PAYLOAD), mode="r:xz") as payload,
        ):
            # Older Pythons have no filters, and newer ones warn unless one is chosen.
            payload.extraction_filter = getattr(tarfile, "data_filter", None)
            payload.extractall(folder)
        sys.path.insert(0, str(Path(folder, "tools")))
        from gpucheck.check import main

        main()
