"""Run a ``humanoid-horizon`` command with ``ovphysx`` on a machine that has no CUDA driver.

    uv run --with 'isaaclab[ovphysx]==3.0.0' benchmarks/physx_on_cpu.py evaluate --task HH-Transport-2Obj physics=physx

Isaac Lab's ovphysx backend asks Warp for pinned host memory, which needs that driver. This replaces Warp's allocation
to ignore the request, which is why it is not part of the package.
"""

import sys
from typing import Any

import warp as wp

from humanoid_horizon.cli import main


def unpin_host_memory() -> None:
    """Allocate every new Warp array in pageable memory."""
    allocate = wp.array._init_new

    def allocate_unpinned(self: Any, dtype: Any, shape: Any, strides: Any, device: Any, pinned: bool) -> None:
        allocate(self, dtype, shape, strides, device, False)

    wp.array._init_new = allocate_unpinned


if __name__ == "__main__":
    unpin_host_memory()
    sys.exit(main())
