"""The entries of a student's checkpoint."""

from collections.abc import Sequence
from typing import Any

from humanoid_horizon.errors import InputError
from humanoid_horizon.learning import checkpoint
from humanoid_horizon.student.groups import STUDENT_GROUPS
from humanoid_horizon.student.policy import Student

ATLAS_TRAINING_MESSAGE = (
    "The checkpoint is an atlas student of version 0.4 or earlier, which can be played, evaluated and exported but not "
    "trained. Start a new run without --checkpoint and agent.initial_checkpoint"
)


def build_student_entries(student: Student, samples: int) -> dict[str, Any]:
    """Return the entries that are needed to run ``student``. ``samples`` includes those of its teacher."""
    entries = {"student_cfg": student.cfg, "student_state_dict": student.state_dict()}
    return checkpoint.build_header(checkpoint.VERSION, student.description, samples) | entries


def is_atlas_checkpoint(saved: dict[str, Any]) -> bool:
    """Return whether ``saved`` holds a student that memorized its training rooms, or its variant without memory."""
    return "student_cfg" in saved and "architecture" not in saved["student_cfg"]


def load_student(saved: dict[str, Any]) -> Any:
    """Return the student of a checkpoint of any format, in evaluation mode."""
    if is_atlas_checkpoint(saved):
        from humanoid_horizon.student.atlas import load_atlas_student  # Importing timm takes seconds.

        return load_atlas_student(saved)
    student = Student(saved["student_cfg"], saved["description"])
    student.load_state_dict(saved["student_state_dict"])
    return student.eval()


def check_student_compatibility(saved: dict[str, Any], description: dict[str, Any], source: str) -> None:
    """Raise :class:`InputError` unless the student ``saved`` has the robot, camera and inputs of ``description``."""
    checkpoint.check_robot(saved, description, source)
    camera = saved["description"]["camera"]
    if camera != description.get("camera"):
        raise InputError(f"{source}: is for another task: it is a student whose camera has {camera}")
    # An atlas student observed the mean of the instruction's tokens, which it now computes itself.
    checkpoint.check_observations(
        saved, description, ("body", "image") if is_atlas_checkpoint(saved) else STUDENT_GROUPS, source
    )


def get_camera_settings(saved: dict[str, Any], overrides: Sequence[str]) -> dict[str, int]:
    """Return the ``env`` settings of a student's camera that ``overrides`` leave open. A teacher has none."""
    camera, given_keys = saved["description"].get("camera", {}), {override.partition("=")[0] for override in overrides}
    return {
        name: camera[name] for name in ("resolution", "camera_period") if camera and f"env.{name}" not in given_keys
    }
