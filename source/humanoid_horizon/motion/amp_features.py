"""The input features of the AMP discriminator. One kernel computes them for reference clips and for the simulation."""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
import warp as wp

from humanoid_horizon.errors import InputError
from humanoid_horizon.robot.spec import RobotSpec
from humanoid_horizon.robot.warp_robot import ROOT_LINK, WarpRobot, get_warp_robot
from humanoid_horizon.utils.math_warp import compute_heading_quat, write_rotation_6d, write_vec3

if TYPE_CHECKING:
    from humanoid_horizon.motion.clip import Clip

wp.set_module_options({"enable_backward": False})

WINDOW_LENGTH = 10
"""The number of frames in one discriminator input, ordered newest first."""


def compute_amp_layout(robot: RobotSpec) -> dict[str, slice]:
    """Return the columns of each field of one frame's features.

    Vectors are in the root's heading frame, and positions are relative to the root. A rotation has six values. The
    rotation of a joint is that of its link relative to the parent link.
    """
    field_sizes = {
        "root_height": 1,
        "root_rotation": 6,
        "root_linear_velocity": 3,
        "root_angular_velocity": 3,
        "joint_rotations": 6 * len(robot.joints),
        "joint_velocities": robot.joint_count,
        "key_link_positions": 3 * len(robot.roles.key_links),
        "object_position": 3,
    }
    layout, start = {}, 0
    for name, size in field_sizes.items():
        layout[name] = slice(start, start + size)
        start += size
    return layout


@functools.cache
def get_frame_size(robot: RobotSpec) -> int:
    """Return F, the number of features of one frame. It is 131 for the humanoid."""
    return max(columns.stop for columns in compute_amp_layout(robot).values())


@wp.struct
class _FieldOffsets:
    """The first column of each field of :func:`compute_amp_layout`."""

    root_height: int
    root_rotation: int
    root_linear_velocity: int
    root_angular_velocity: int
    joint_rotations: int
    joint_velocities: int
    key_link_positions: int
    object_position: int


@functools.cache
def _get_field_offsets(robot: RobotSpec) -> Any:
    offsets = _FieldOffsets()
    for name, columns in compute_amp_layout(robot).items():
        setattr(offsets, name, columns.start)
    return offsets


@wp.kernel
def _write_features(
    robot: WarpRobot,
    offsets: _FieldOffsets,
    link_pose: wp.array2d[wp.transform],
    root_vel: wp.array[wp.spatial_vector],
    joint_vel: wp.array2d[float],
    object_pos: wp.array[wp.vec3],
    is_held: wp.array[wp.bool],
    out: wp.array2d[float],
) -> None:
    row = wp.tid()
    root_pos = wp.transform_get_translation(link_pose[row, ROOT_LINK])
    root_quat = wp.transform_get_rotation(link_pose[row, ROOT_LINK])
    to_heading = wp.quat_inverse(compute_heading_quat(root_quat))
    out[row, offsets.root_height] = root_pos[2]
    write_rotation_6d(out, row, offsets.root_rotation, to_heading * root_quat)
    write_vec3(out, row, offsets.root_linear_velocity, wp.quat_rotate(to_heading, wp.spatial_top(root_vel[row])))
    write_vec3(out, row, offsets.root_angular_velocity, wp.quat_rotate(to_heading, wp.spatial_bottom(root_vel[row])))
    for index in range(robot.jointed_links.shape[0]):
        link = robot.jointed_links[index]
        parent_quat = wp.transform_get_rotation(link_pose[row, robot.parents[link]])
        joint_quat = wp.quat_inverse(parent_quat) * wp.transform_get_rotation(link_pose[row, link])
        write_rotation_6d(out, row, offsets.joint_rotations + 6 * index, joint_quat)
    for index in range(robot.joint_count):
        out[row, offsets.joint_velocities + index] = joint_vel[row, index]
    for index in range(robot.key_links.shape[0]):
        link_offset = wp.transform_get_translation(link_pose[row, robot.key_links[index]]) - root_pos
        write_vec3(out, row, offsets.key_link_positions + 3 * index, wp.quat_rotate(to_heading, link_offset))
    object_offset = wp.quat_rotate(to_heading, object_pos[row] - root_pos)
    planar_offset = wp.vec3(object_offset[0], object_offset[1], 0.0)
    write_vec3(out, row, offsets.object_position, wp.where(is_held[row], planar_offset, wp.vec3()))


def compute_amp_features(
    link_pose: torch.Tensor,
    root_vel: torch.Tensor,
    joint_vel: torch.Tensor,
    object_pos: torch.Tensor,
    is_held: torch.Tensor,
    robot: RobotSpec,
) -> torch.Tensor:
    """Return the features (N, F) of N states of ``robot``, in the layout of :func:`compute_amp_layout`.

    Args:
        link_pose: (N, L, 7), world positions and xyzw quaternions. Links beyond the robot's L are ignored.
        root_vel: (N, 6), the linear and then the angular velocity in the world frame.
        joint_vel: (N, J).
        object_pos: (N, 3), in the world frame. Its height is not a feature.
        is_held: (N,). The object position is zeroed where this is false. Walking clips have no object, and the
            discriminator could otherwise distinguish them from the task by that alone.
    """
    # Warp does not check array bounds.
    if link_pose.shape[1] < robot.link_count or joint_vel.shape[1] != robot.joint_count:
        raise ValueError(
            f"link_pose has {link_pose.shape[1]} links and joint_vel has {joint_vel.shape[1]} joints; robot"
            f" {robot.name!r} has {robot.link_count} and {robot.joint_count}"
        )
    out = torch.empty(len(link_pose), get_frame_size(robot), device=link_pose.device)
    device = wp.device_from_torch(out.device)
    constants = [get_warp_robot(robot, str(device)), _get_field_offsets(robot)]
    states = [link_pose, root_vel, joint_vel, object_pos, is_held]
    wp.launch(_write_features, len(out), [*constants, *states, out], device=device)
    return out


def compute_clip_features(clip: "Clip") -> torch.Tensor:
    """Return the features (T, F) of each frame of ``clip``, with velocities from central differences."""
    # Task configurations import this module before Kit starts, when SciPy must not be loaded yet.
    from scipy.spatial.transform import Rotation

    wp.init()
    link_pose = np.concatenate(clip.compute_link_poses(), axis=-1)
    root_rotation = Rotation.from_quat(clip.root_quat)
    rotation_steps = (root_rotation[1:] * root_rotation[:-1].inv()).as_rotvec()
    cumulative_rotation = np.concatenate([np.zeros((1, 3)), np.cumsum(rotation_steps, axis=0)])
    root_vel = np.gradient(np.hstack([clip.root_pos, cumulative_rotation]), 1 / clip.fps, axis=0)
    joint_vel = np.gradient(clip.joint_pos, 1 / clip.fps, axis=0)
    return compute_amp_features(
        _to_float_tensor(link_pose),
        _to_float_tensor(root_vel),
        _to_float_tensor(joint_vel),
        _to_float_tensor(clip.object_pos),
        torch.tensor(clip.object_held),
        clip.robot,
    )


def _to_float_tensor(array: np.ndarray) -> torch.Tensor:
    return torch.tensor(array, dtype=torch.float32).contiguous()


def select_usable_clips(clips: Sequence["Clip"]) -> list["Clip"]:
    """Return the ``clips`` that have at least ``WINDOW_LENGTH`` frames. Raise ``InputError`` if there is none."""
    usable_clips = [clip for clip in clips if clip.frame_count >= WINDOW_LENGTH]
    if not usable_clips:
        frame_counts = ", ".join(f"{clip.name} has {clip.frame_count}" for clip in clips[:3])
        raise InputError(f"No clip has the {WINDOW_LENGTH} frames of one discriminator window: {frame_counts}")
    return usable_clips


class ReferenceMotions:
    """A sampler of feature windows from the clips of one robot. A window never spans two clips."""

    def __init__(self, clips: Sequence["Clip"], device: str, held_fraction: float = 0.4) -> None:
        """``held_fraction`` of the samples end with a held object, if ``clips`` have windows of both kinds."""
        clips = select_usable_clips(clips)
        self._features = torch.cat([compute_clip_features(clip) for clip in clips]).to(device)
        is_window_end = torch.cat([torch.arange(clip.frame_count) >= WINDOW_LENGTH - 1 for clip in clips])
        is_held = torch.cat([torch.tensor(clip.object_held) for clip in clips])[is_window_end]
        weights = torch.where(is_held, held_fraction / is_held.sum(), (1 - held_fraction) / (~is_held).sum())
        self._end_indices, self._weights = is_window_end.nonzero()[:, 0].to(device), weights.to(device)

    def sample(self, count: int) -> torch.Tensor:
        """Return random windows of shape (count, WINDOW_LENGTH, F), with the newest frame first."""
        end_indices = self._end_indices[torch.multinomial(self._weights, count, replacement=True)]
        return self._features[end_indices[:, None] - torch.arange(WINDOW_LENGTH, device=end_indices.device)]
