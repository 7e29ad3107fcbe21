"""The same as ``humanoid-horizon train``, for ``uv run`` and ``isaaclab -p``."""

import sys

from humanoid_horizon.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
