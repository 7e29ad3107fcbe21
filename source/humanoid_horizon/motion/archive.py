"""Reading of ``.npz`` motion files."""

from pathlib import Path

import numpy as np

from humanoid_horizon.errors import InputError
from humanoid_horizon.utils.npz import list_archive, read_archive

_SMPL_POSE_KEYS = {"poses", "pose_body", "body_pose"}
_SMPL_OTHER_KEYS = {"trans", "transl", "betas"}


def read_motion_archive(path: Path) -> dict[str, np.ndarray]:
    """Return the arrays of the ``.npz`` file at ``path``. Raise ``InputError`` if it is invalid or an AMASS file."""
    keys = list_archive(path).keys()  # AMASS files may contain pickled metadata, so they are identified unread.
    if keys & _SMPL_POSE_KEYS and keys & _SMPL_OTHER_KEYS:
        raise InputError(
            f"{path}: contains SMPL body model parameters (AMASS format), not a skeleton. Load it with the SMPL-X"
            " add-on for Blender (smpl-x.is.tue.mpg.de), export the armature as BVH, and import that file"
        )
    return read_archive(path)
