"""The same as ``humanoid-horizon play``, for ``uv run`` and ``isaaclab -p``."""

import sys

from humanoid_horizon.cli import main

if __name__ == "__main__":
    sys.exit(main(["play", *sys.argv[1:]]))
