"""A pinhole camera that orbits a target point."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation


def compute_view_axes(azimuth: float, elevation: float) -> np.ndarray:
    """Return the right, up and backward axes, as rows (3, 3), of a view of the origin from the given direction."""
    return Rotation.from_euler("ZX", (azimuth + np.pi / 2, np.pi / 2 - elevation)).as_matrix().T


@dataclass(frozen=True)
class Camera:
    """A camera that points at ``target``. Its position relative to the target is in spherical coordinates (radians)."""

    target: np.ndarray
    distance: float
    azimuth: float
    elevation: float
    field_of_view: float = 0.6
    """Vertical, in radians."""

    @property
    def axes(self) -> np.ndarray:
        """(3, 3): the camera's right, up and backward axes, as rows."""
        return compute_view_axes(self.azimuth, self.elevation)

    @property
    def eye(self) -> np.ndarray:
        """The camera's position."""
        return self.target + self.distance * self.axes[2]

    def compute_projection(self, width: int, height: int) -> np.ndarray:
        """Return the matrix (3, 3) that maps a point's offset from ``eye`` to ``depth * (column, row, 1)``."""
        focal_length = height / 2 / np.tan(self.field_of_view / 2)
        return np.array([[focal_length, 0, -width / 2], [0, -focal_length, -height / 2], [0, 0, -1]]) @ self.axes
