"""Where things lie in a bundle. Scripts and models keep the places they have in the repository."""

ORIGIN = "origin.txt"
REPLAY = "conformance-replay"
RECORDINGS = "recordings"
COMPARISONS = "comparisons"
SETTINGS = "settings"
WORKLOADS = "workloads"
