"""The robot's planar motion, from two consecutive body states."""

from typing import NamedTuple

import torch
from torch import nn

from humanoid_horizon.student.geometry import compute_length
from humanoid_horizon.utils.se2 import rotate_2d


class LinkStates(NamedTuple):
    """The links in the heading frame, whose origin is on the floor under the pelvis."""

    position: torch.Tensor
    """(N, L, 3)"""
    axes: torch.Tensor
    """(N, L, 3, 3): each link's x, y and z axis, as rows."""
    velocity: torch.Tensor
    """(N, L, 3), of the center of mass."""
    angular_velocity: torch.Tensor


def split_body_state(body_state: torch.Tensor, link_count: int) -> LinkStates:
    """Unpack the ``body_state`` observation term."""
    sizes = (1, 3 * link_count - 3, 6 * link_count, 3 * link_count, 3 * link_count)
    height, offsets, rotations, velocity, angular_velocity = body_state.split(sizes, dim=1)
    position = nn.functional.pad(offsets, (3, 0)).unflatten(1, (-1, 3)) + nn.functional.pad(height, (2, 0))[:, None]
    x_axis, z_axis = rotations.unflatten(1, (-1, 2, 3)).unbind(2)
    axes = torch.stack([x_axis, torch.linalg.cross(z_axis, x_axis), z_axis], dim=2)
    return LinkStates(position, axes, velocity.unflatten(1, (-1, 3)), angular_velocity.unflatten(1, (-1, 3)))


class Odometry(nn.Module):
    """Integrates each link's velocity to estimate the heading frame's motion, and averages with learned weights.

    The estimate from a link at constant velocity, such as a planted foot, is exact.
    """

    def __init__(self, link_count: int, step_duration: float, width: int = 128) -> None:
        super().__init__()
        self.link_count, self.step_duration = link_count, step_duration
        self.center_of_mass = nn.Parameter(torch.zeros(3 * link_count))
        self.mlp = nn.Sequential(
            nn.Linear(12 * link_count, width),
            nn.SiLU(),
            nn.Linear(width, width),
            nn.SiLU(),
            nn.Linear(width, 4 * link_count),
        )

    def forward(self, old: LinkStates, new: LinkStates) -> torch.Tensor:
        """Return the ``new`` heading frame (N, 3) as a planar pose in the ``old`` one."""
        offset, duration = self.center_of_mass.view(-1, 3, 1), self.step_duration
        old_position, new_position = (links.position + (offset * links.axes).sum(2) for links in (old, new))
        rotation = (0.5 * torch.linalg.cross(old.axes, new.axes).sum(2)).clamp(-0.9, 0.9).asin()
        # Semi-implicit Euler with two substeps gives the final velocity three quarters of the weight.
        turn_errors = duration * old.angular_velocity.lerp(new.angular_velocity, 0.75) - rotation
        climb_errors = (duration * old.velocity.lerp(new.velocity, 0.75) - new_position + old_position)[..., 2:]
        velocity_change, spin_change = new.velocity - old.velocity, new.angular_velocity - old.angular_velocity
        magnitudes = [old.velocity, new.velocity, old.angular_velocity, new.angular_velocity, velocity_change]
        magnitudes += [spin_change[..., 2:], 100 * turn_errors[..., :2], 100 * climb_errors]
        features = [0.5 * (compute_length(value) + 0.005).log() + 0.5 for value in magnitudes]
        deviation = 50 * (turn_errors[..., 2:] - turn_errors[..., 2:].mean(1, keepdim=True))
        signed = (
            deviation * spin_change[..., 2:].sign(),
            200 * climb_errors,
            velocity_change[..., 2:],
            8 * new_position[..., 2:],
        )
        outputs = self.mlp(torch.cat([*features, *(value.tanh() for value in signed)], 2).flatten(1))
        shift_logits, turn_logits, shift_timing, turn_timing = outputs.unflatten(1, (-1, 4)).split(1, dim=2)

        turns = turn_errors[..., 2:] + 0.25 * duration * turn_timing * spin_change[..., 2:]
        turn = (turn_logits.softmax(1) * turns).sum(1)
        new_duration = duration * (0.75 + 0.25 * shift_timing)
        shifts = old_position + (duration - new_duration) * old.velocity
        shifts = shifts - rotate_2d(new_position - new_duration * new.velocity, turn[:, None])
        return torch.cat([(shift_logits.softmax(1) * shifts[..., :2]).sum(1), turn], dim=1)
