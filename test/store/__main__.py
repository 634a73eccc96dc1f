"""Runs the tests, or those that the flags of `unittest` select. Exits with 77 if any is skipped."""

import contextlib
import os
import sys
import tempfile
import unittest
from pathlib import Path

from store.harness import StoreTest
from store.seaweed import WEED, running

with contextlib.ExitStack() as stack:
    if WEED.exists():
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        StoreTest.server = stack.enter_context(running(folder / "server"))
    elif os.environ.get("CI") == "true":
        sys.exit("CI must run these tests, but SeaweedFS is missing; see `tools/setup s3`")
    here = Path(__file__).parent
    arguments = ["store", "discover", "-s", str(here), "-t", str(here.parent), *sys.argv[1:]]
    result = unittest.main(None, argv=arguments, exit=False).result
sys.exit(1 if not result.wasSuccessful() or not result.testsRun else 77 if result.skipped else 0)
