"""Tests of the store against servers on loopback. Run them with `python3 -m store`."""
