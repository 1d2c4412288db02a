"""`python -m inferward`."""

from inferward.cli.main import run

run()
