"""The 15 human body segments that describe a source motion, independently of its file and of the target robot.

A segment's origin is its proximal joint. In a standing pose with hanging arms, every segment's x axis points forward,
its y axis left and its z axis up. The names are those of Isaac Lab's AMP clips.
"""

SIDES = ("right", "left")
"""The order of every pair of values."""
ARM_SEGMENTS = ("upper_arm", "lower_arm", "hand")
LEG_SEGMENTS = ("thigh", "shin", "foot")
SEGMENT_NAMES = (
    "pelvis",
    "torso",
    "head",
    *(f"{side}_{segment}" for limb in (ARM_SEGMENTS, LEG_SEGMENTS) for side in SIDES for segment in limb),
)
SEGMENT_COUNT = len(SEGMENT_NAMES)

REFERENCE_LEG_LENGTH = 0.42 + 0.41
"""The thigh plus the shin, in metres. Source motion is scaled to it, so that detection thresholds fit every robot."""


def _get_index_pair(segment: str) -> list[int]:
    return [SEGMENT_NAMES.index(f"{side}_{segment}") for side in SIDES]


PELVIS, TORSO, HEAD = map(SEGMENT_NAMES.index, ("pelvis", "torso", "head"))
SHOULDERS, ELBOWS, HANDS = map(_get_index_pair, ARM_SEGMENTS)
HIPS, KNEES, FEET = map(_get_index_pair, LEG_SEGMENTS)
"""The indices of the right and the left segment whose origin is at that joint."""
