"""The lighting model and the background colors, which the ray tracer and the web viewer share."""

from typing import NamedTuple

type Color = tuple[float, float, float]


class Shading(NamedTuple):
    """Colors are RGB from 0 to 1, and angles are in radians. It is a named tuple so that Numba accepts it.

    A surface with the normal ``n`` has the brightness
    ``ambient + sky_light * n.z + headlight * dot(n, to_eye) + sunlight * max(dot(n, to_sun), 0)``.
    In a shadow the last term is zero.
    """

    ambient: float = 0.62
    sky_light: float = 0.04
    headlight: float = 0.12
    sunlight: float = 0.34
    sun_azimuth: float = -0.7
    """Relative to the camera's azimuth."""
    sun_elevation: float = 1.0
    sky_color: Color = (0.93, 0.94, 0.96)
    floor_colors: tuple[Color, Color] = ((0.86, 0.76, 0.62), (0.81, 0.71, 0.57))
    checker_size: float = 0.5
    """The side of one square of the floor's checkerboard, in metres."""


SHADING = Shading()
