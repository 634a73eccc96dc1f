"""Where things lie in a bundle. Scripts keep the places that they have in the repository.

The folders lie in one archive, from which a part takes only those that it needs.
"""

import tarfile
import zipfile
from itertools import groupby
from pathlib import Path

from benchmarks.environment import ROOT

ORIGIN = "tools/origin.txt"
FOLDERS = "tools/folders.txt"
ARCHIVE = "folders.tar.xz"

SMALL = "small"
SETTINGS = "settings"
REPLICAS = "replicas"
OFFLOAD = "offload"
RECORDINGS = "recordings"
REPLAY = "conformance-replay"
COMPARISONS = "comparisons"
MPI = "mpi"
# Each of the workloads has a folder too, under its name.


def unpack(bundle: Path, folder: str) -> Path:
    """Gives its place, which exists only once it is whole."""
    place = ROOT / folder
    if not place.exists():
        draft = place.with_suffix(".draft")
        with (
            zipfile.ZipFile(bundle) as outer,
            tarfile.open(fileobj=outer.open(ARCHIVE), mode="r|xz") as archive,
        ):
            # Older Pythons have no filters, and newer ones warn unless one is chosen.
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            runs = groupby(archive, lambda member: member.name.split("/")[0])
            archive.extractall(draft, next(members for name, members in runs if name == folder))
        (draft / folder).rename(place)
    return place
