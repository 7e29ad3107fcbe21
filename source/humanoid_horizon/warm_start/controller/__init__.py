"""The scripted whole-body controller, as Warp functions and kernels.

Units are metres, kilograms, radians and control steps. The *base* is the point on the floor between the ankles. The
*heading frame* has its origin there and the yaw of the pelvis. ``side`` is -1 for the right limb and 1 for the left.
"""
