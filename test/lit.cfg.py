"""Runs the RUN lines of every .mlir, .ingot and .test file under this folder."""

import os
import shutil
import subprocess

import lit.formats

config.name = "ingot"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".ingot", ".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)

build = lit_config.params["build"]
config.test_exec_root = os.path.join(build, "test", "lit")
config.environment["PATH"] = os.pathsep.join(
    [os.path.join(build, "bin"), lit_config.params["llvm_tools"], os.environ["PATH"]]
)
for name in ("CUDA_HOME", "CUDA_PATH"):
    if name in os.environ:
        config.environment[name] = os.environ[name]
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
config.environment["INGOT_BUILD"] = build
config.environment["INGOT_CACHE"] = os.path.join(config.test_exec_root, "cache")
# No test may find the caller's keys, or ask the host's metadata service for some.
config.environment["AWS_EC2_METADATA_DISABLED"] = "true"
config.environment["AWS_CONFIG_FILE"] = os.devnull
config.environment["AWS_SHARED_CREDENTIALS_FILE"] = os.devnull

root = os.path.dirname(config.test_source_root)
config.substitutions.append(("%models", os.path.join(root, "models")))
config.substitutions.append(("%python", lit_config.params["python"]))

if lit_config.params.get("sanitize") == "ON":
    config.available_features.add("sanitizer")

if subprocess.run("unshare -rm true", shell=True, capture_output=True).returncode == 0:
    config.available_features.add("private-mounts")

# tools/setup installs all these.
if os.path.exists(os.path.join(root, "build", "nvdisasm", "bin", "nvdisasm")):
    config.available_features.add("nvdisasm")
board = os.path.join(root, "build", "tensorboard-venv")
if os.path.exists(os.path.join(board, "requirements.txt")):
    config.available_features.add("tensorboard")
arrow = os.path.join(root, "build", "pyarrow-venv")
duckdb = os.path.join(root, "build", "lib", "ingot", "parquet")
if os.path.exists(os.path.join(arrow, "requirements.txt")) and os.path.exists(duckdb):
    config.available_features.add("parquet")
if lit_config.params.get("sanitize") == "ON":
    config.environment["INGOT_PARQUET"] = duckdb
config.substitutions.append(("%arrow-python", os.path.join(arrow, "bin", "python")))
if shutil.which("chromium"):
    config.available_features.add("chromium")
config.substitutions.append(("%board-python", os.path.join(board, "bin", "python")))

inputs = os.path.join(config.test_source_root, "Inputs")
python = lit_config.params["python"]
config.substitutions += [
    ("%sim", f"{config.test_source_root}/cuda-sim"),
    ("%ptxas", lit_config.params.get("cuda_tools", "") + "/ptxas"),
    ("%line", f"{inputs}/line.ingot"),
    ("%ragged", f"{inputs}/ragged.ingot"),
    ("%expect", f"{python} {inputs}/expect.py"),
    ("%history", f"{python} {root}/test/checkpoints/Inputs/history.py %mishaps"),
    ("%mishaps", f"{build}/test/libmishaps.so"),
    # Moves to an empty folder of the test's own, and writes the data sets there.
    ("%enter", f"rm -rf %t && mkdir -p %t && cd %t && {python} {inputs}/make_data.py"),
    # `%exits N COMMAND` fails unless the command's status is N.
    ("%exits", """sh -c 'wanted=$0; "$@"; test $? -eq $wanted'"""),
]
