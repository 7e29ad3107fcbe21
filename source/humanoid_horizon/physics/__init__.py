"""The physics presets, including threaded native MuJoCo. This package is independent of the transport task."""

from humanoid_horizon.physics.version import require_isaaclab

require_isaaclab()
