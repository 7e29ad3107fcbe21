"""A batched, exportable planner over the map's boxes: base poses at a target, and a shortest path on a roadmap.

Its margins and costs follow :mod:`humanoid_horizon.rooms.planner`, on whose paths the teacher was trained.
"""

from typing import NamedTuple

import torch
from torch.nn import functional

from humanoid_horizon.student.geometry import compute_box_distances, compute_length, gather_rows
from humanoid_horizon.utils.se2 import angle_to_direction, rotate_2d

PATH_VERTEX_COUNT = 7
LOOKAHEAD_DISTANCE = 0.55

_GRID_SIZE, _NODE_COUNT, _EDGE_SAMPLE_COUNT = 48, 36, 16
_UNREACHABLE = 1e6


class BasePoses(NamedTuple):
    """Where to stand to reach a target from each of its four sides. Each field is (N, 4, 1)."""

    heading: torch.Tensor
    reach: torch.Tensor
    """The distance from the pelvis to the target's center."""
    cost: torch.Tensor
    """In metres of walking."""


def _compute_clearance(
    points: torch.Tensor, boxes: torch.Tensor, low: torch.Tensor, high: torch.Tensor
) -> torch.Tensor:
    """Return the distances (N, P) from ``points`` to the nearest box between the heights ``low`` and ``high``."""
    is_clear = (boxes[..., 2:3] + boxes[..., 5:6] < low) | (boxes[..., 2:3] - boxes[..., 5:6] > high)
    return (compute_box_distances(points, boxes) + 10.0 * is_clear).amin(1)


def evaluate_base_poses(
    obstacles: torch.Tensor, target: torch.Tensor, half_sizes: torch.Tensor, hand_height: torch.Tensor
) -> BasePoses:
    """Return the base poses at the four sides of the box ``target`` (N, 7).

    ``half_sizes`` (N, 4, 2) are the object's half depth and half width as held from each side.
    """
    heading = target[:, None, 6:] + torch.arange(4, device=target.device)[:, None] * (torch.pi / 2)
    center, forward, (half_depth, half_width) = (
        target[:, None, None, :2],
        angle_to_direction(heading),
        half_sizes.split(1, 2),
    )
    reaches = (half_depth + 0.25).clamp(min=0.4) + torch.arange(16, device=target.device) * 0.02
    candidates = (center - reaches[..., None] * forward[:, :, None]).flatten(1, 2)
    body_clearances = compute_box_distances(candidates, obstacles).amin(1).unflatten(1, (4, -1))
    best = (reaches + 3 * (0.22 - body_clearances).relu() + 10 * (reaches - 0.7).relu()).argmin(2, keepdim=True)
    reach, body = reaches.gather(2, best), body_clearances.gather(2, best)

    # The probes: the hips, the space before the torso, both hands, both elbows and the object's corners.
    zero, hand_y = torch.zeros_like(reach), half_width + 0.06
    elbow_y = hand_y.clamp(min=0.28)
    probe_x = [
        -reach - 0.33,
        -reach / 2,
        zero,
        zero,
        zero - 0.22,
        zero - 0.22,
        half_depth,
        half_depth,
        -half_depth,
        -half_depth,
    ]
    probe_y = [zero, zero, hand_y, -hand_y, elbow_y, -elbow_y, half_width, -half_width, half_width, -half_width]
    probes = center + rotate_2d(torch.stack([torch.cat(probe_x, 2), torch.cat(probe_y, 2)], dim=3), heading[..., None])
    bottom, top = target[:, 2:3] - target[:, 5:6], target[:, 2:3] + target[:, 5:6]
    low = torch.cat([0 * top, hand_height + top.new_tensor([-0.03, -0.04, -0.04, 0.03, 0.03]), *4 * [bottom + 0.15]], 1)
    high = torch.cat([0 * top + 1, hand_height + top.new_tensor([0.45, 0.15, 0.15, 0.5, 0.5]), *4 * [top]], 1)
    clearance = _compute_clearance(
        probes.flatten(1, 2), obstacles, low.repeat(1, 4)[:, None], high.repeat(1, 4)[:, None]
    )
    hips, front, hands, elbows, corners = (
        part.amin(2, keepdim=True) for part in clearance.unflatten(1, (4, -1)).split((1, 1, 2, 2, 4), dim=2)
    )

    values = torch.cat([body, hips, front, hands, elbows, corners, -reach, -half_width], dim=2)
    shortfall = (values.new_tensor([0.21, 0.14, 0.1, 0.06, 0.05, 0, -0.58, -0.45]) - values).relu().sum(2, keepdim=True)
    violation = (values.new_tensor([0.12, -9, 0.05, 0, -9, -0.04, -0.8, -0.46]) - values).relu().sum(2, keepdim=True)
    width_error = torch.maximum(0.2 - 2 * half_width, 2 * half_width - 0.6).relu()
    cost = 8 * (reach - 0.4) + 12 * (reach - 0.5).relu() + 10 * width_error + (100 * width_error).clamp(max=2)
    cost = cost + 2 * (0.4 - hips).relu() + 4 * (0.15 - torch.minimum(hands, elbows)).relu()
    cost = cost + 20 * shortfall.clamp(max=1) + (300 * shortfall).clamp(max=12) + (1200 * violation).clamp(max=48)
    return BasePoses(heading, reach, cost)


class ClearanceGrid:
    """The distance to the nearest of ``boxes``, sampled on a square around the segment from ``start`` to ``end``."""

    def __init__(self, boxes: torch.Tensor, start: torch.Tensor, end: torch.Tensor) -> None:
        self.center = (start + end)[:, None] / 2
        self.half_size = (compute_length(end - start)[:, None] / 2 + 2.2).clamp(min=3.2)
        axis = torch.linspace(-1, 1, _GRID_SIZE, device=boxes.device)
        points = self.center + self.half_size * torch.stack(torch.meshgrid(axis, axis, indexing="xy"), 2).flatten(0, 1)
        self.values = compute_box_distances(points, boxes).amin(1, keepdim=True).unflatten(2, (_GRID_SIZE, _GRID_SIZE))

    def sample(self, points: torch.Tensor) -> torch.Tensor:
        """Return the clearance (N, A, B) at ``points`` (N, A, B, 2). Outside the square it is zero."""
        coordinates = (points - self.center[:, None]) / self.half_size[:, None]
        return functional.grid_sample(self.values, coordinates, align_corners=True)[:, 0]


def compute_run_in(
    grid: ClearanceGrid, base: torch.Tensor, heading: torch.Tensor, start: torch.Tensor, minimum: torch.Tensor
) -> torch.Tensor:
    """Return the length (N, 4, 1) of the straight final segment into each ``base`` position, up to 0.4 m."""
    steps, forward, offset = (
        torch.arange(9, device=base.device) * 0.05,
        angle_to_direction(heading),
        base - start[:, None],
    )
    clearance = grid.sample(base[:, :, None] - steps[:, None] * forward[:, :, None])
    is_blocked = clearance[..., 1:] < torch.minimum(clearance[..., :-1] - 0.005, minimum[:, None] + 0.1)
    length = 0.05 * (is_blocked.float().cumsum(2) == 0).float().sum(2, keepdim=True)
    limit = (offset * forward).sum(2, keepdim=True).relu() / 2 + (compute_length(offset) >= 0.8)
    return torch.minimum(length, limit)


def select_roadmap_nodes(
    grid: ClearanceGrid, boxes: torch.Tensor, start: torch.Tensor, end: torch.Tensor, preferred: torch.Tensor
) -> torch.Tensor:
    """Return free points (N, ``_NODE_COUNT``, 2) off the corners of ``boxes`` that need the least detour."""
    signs = boxes.new_tensor([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    corners = boxes[:, :, None, :2] + rotate_2d(signs * (boxes[:, :, None, 3:5] + 0.4), boxes[:, :, None, 6:])
    shifts = 0.16 * boxes.new_tensor([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1], [1, 1], [1, -1], [-1, 1], [-1, -1]])
    candidates = corners.flatten(1, 2)[:, :, None] + shifts
    clearance, best = (torch.minimum(grid.sample(candidates), preferred[:, None]) - 0.05 * shifts.abs().sum(1)).max(2)
    nodes = corners.flatten(1, 2) + shifts[best]
    detour = (compute_length(nodes - start[:, None]) + compute_length(nodes - end[:, None]))[..., 0]
    return gather_rows(nodes, (detour + 100 * (0.25 - clearance).relu()).topk(_NODE_COUNT, dim=1, largest=False)[1])


def find_shortest_path(
    grid: ClearanceGrid,
    start: torch.Tensor,
    nodes: torch.Tensor,
    terminal_costs: torch.Tensor,
    minimum: torch.Tensor,
    preferred: torch.Tensor,
) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the cheapest path (N, ``PATH_VERTEX_COUNT`` - 1, 2) over ``nodes``, and the index (N, 1) of its last one.

    A path costs its length, penalties for a clearance below ``preferred`` and ``minimum`` (N, 1), and the entry of
    ``terminal_costs`` (N, nodes) at which it ends. Obstacles are expensive but not forbidden, so a path always exists.
    """
    sources = torch.cat([nodes, start[:, None]], dim=1)
    fractions = (torch.arange(_EDGE_SAMPLE_COUNT, device=nodes.device)[:, None] + 0.5) / _EDGE_SAMPLE_COUNT
    edges = nodes[:, None] - sources[:, :, None]
    clearance = grid.sample((sources[:, :, None, None] + fractions * edges[:, :, :, None]).flatten(1, 2))
    cost_per_metre = (
        1 + 10 * (preferred[:, None] - clearance).relu().square() + 40 * (minimum[:, None] - clearance).relu()
    )
    cost_per_metre = (cost_per_metre + 3000 * (0.17 - clearance).relu()).mean(2).unflatten(1, edges.shape[1:3])
    lengths = compute_length(edges)[..., 0]
    edge_costs = lengths * cost_per_metre + 0.05 * (lengths > 0)
    costs_to_go, successors = terminal_costs, []
    for _ in range(PATH_VERTEX_COUNT - 2):
        costs_to_go, successor = (edge_costs + costs_to_go[:, None]).min(2)
        costs_to_go = costs_to_go[:, :-1]
        successors.append(successor)
    indices = [successors.pop()[:, -1:]]
    while successors:
        indices.append(successors.pop().gather(1, indices[-1]))
    return torch.cat([start[:, None], gather_rows(nodes, torch.cat(indices, dim=1))], dim=1), indices[-1]


class Plan(NamedTuple):
    """A path, and the base pose at its end. All fields but ``path`` are (N, 1)."""

    path: torch.Tensor
    """(N, ``PATH_VERTEX_COUNT`` - 1, 2): from the start to the beginning of the final straight segment."""
    heading: torch.Tensor
    reach: torch.Tensor


def plan_path(
    obstacles: torch.Tensor,
    start: torch.Tensor,
    target: torch.Tensor,
    base_poses: BasePoses,
    clearances: torch.Tensor,
    viewpoints: torch.Tensor,
    is_exploring: torch.Tensor,
) -> Plan:
    """Plan to the best of ``base_poses`` at ``target`` (N, 2) or, where ``is_exploring``, away from ``viewpoints``.

    ``clearances`` (N, 2) are the minimum and the preferred distance from ``obstacles``.
    """
    target, (minimum, preferred) = torch.where(is_exploring, start, target), clearances.split(1, dim=1)
    grid, forward = ClearanceGrid(obstacles, start, target), angle_to_direction(base_poses.heading)
    base = target[:, None] - base_poses.reach * forward
    run_in = compute_run_in(grid, base, base_poses.heading, start, minimum)
    nodes = select_roadmap_nodes(grid, obstacles, start, target, preferred)
    novelty = compute_length(nodes[:, :, None] - viewpoints[:, None]).amin(2)[..., 0].clamp(max=3.0)
    terminal_costs = [
        (base_poses.cost + 2 * (0.4 - run_in))[..., 0] + _UNREACHABLE * is_exploring,
        _UNREACHABLE * ~is_exploring - 4 * novelty + 30 * (0.45 - grid.sample(nodes[:, None])[:, 0]).relu(),
    ]
    nodes = torch.cat([base - run_in * forward, nodes], dim=1)
    path, last = find_shortest_path(grid, start, nodes, torch.cat(terminal_costs, dim=1), minimum + 0.04, preferred)
    side = last.clamp(max=3)
    return Plan(path, base_poses.heading[..., 0].gather(1, side), base_poses.reach[..., 0].gather(1, side))


class PathProgress(NamedTuple):
    """Where the robot is along a path."""

    waypoint: torch.Tensor
    far_waypoint: torch.Tensor
    remaining_length: torch.Tensor
    deviation: torch.Tensor


def follow_path(path: torch.Tensor, position: torch.Tensor) -> PathProgress:
    """Return the waypoints ahead of the point of ``path`` (N, V, 2) that is nearest to ``position``."""
    segments, offsets = path[:, 1:] - path[:, :-1], position[:, None] - path[:, :-1]
    lengths = compute_length(segments).clamp(min=1e-5)
    starts = lengths.cumsum(1) - lengths
    fractions = ((offsets * segments).sum(2, keepdim=True) / lengths.square()).clamp(0, 1)
    deviation, nearest = compute_length(offsets - fractions * segments).min(1, keepdim=True)
    distance = (starts + fractions * lengths).gather(1, nearest)
    ahead = ((distance + LOOKAHEAD_DISTANCE * path.new_tensor([1.0, 2.2]) - starts) / lengths).clamp(0, 1)
    waypoint, far_waypoint = (path[:, :1] + ahead.transpose(1, 2) @ segments).unbind(1)
    remaining_length = (
        compute_length(waypoint - position) + (lengths.sum(1) - distance[:, 0] - LOOKAHEAD_DISTANCE).relu()
    )
    return PathProgress(waypoint, far_waypoint, remaining_length, deviation[:, 0])
