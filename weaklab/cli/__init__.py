"""The command line, which only parses and prints."""

from __future__ import annotations

import logging
import os
import sys

from weaklab.cli import graph, resolve, triples  # noqa: F401  (they add their commands)
from weaklab.cli.commands import app
from weaklab.core.errors import WeaklabError


def main() -> None:
    logger = logging.getLogger("weaklab")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        app(prog_name="weaklab")
    except WeaklabError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        sys.exit(f"Error: {place}{error.strerror or error}. Put that right, and run it again.")
