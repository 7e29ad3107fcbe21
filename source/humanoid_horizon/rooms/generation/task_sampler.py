"""Sampling of a furnished room's task sequence, one object at a time, with backtracking. Lengths are in metres.

The nominal plan is recomputed for each candidate, because an object's start can obstruct an earlier stage's path.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from humanoid_horizon.rooms import collision_boxes
from humanoid_horizon.rooms.box_geometry import compute_point_distance, is_line_blocked
from humanoid_horizon.rooms.columns import OrientedBox
from humanoid_horizon.rooms.generation import BENCHMARK_WORKSPACE
from humanoid_horizon.rooms.generation.object_sampler import (
    ROBOT_START_OBJECT_CLEARANCE,
    ObjectSampler,
    compute_oriented_bounds,
    compute_square_bounds,
)
from humanoid_horizon.rooms.generation.quotas import ObjectRequirements, Quota
from humanoid_horizon.rooms.instructions import sample_instruction
from humanoid_horizon.rooms.planning.nominal_plan import Transport, make_transport, plan_segments
from humanoid_horizon.rooms.planning.planner import RoomPlanner
from humanoid_horizon.rooms.schema import Goal, Item, Movable, Pose, Start

MIN_SEGMENT_LENGTH, MAX_SEGMENT_LENGTH = 1.05, 4.3
"""Along the planned path."""
MIN_LINE_LENGTH = 1.05
"""A line is a segment's straight connection: from the previous goal to an object, or from there to its goal."""
MAX_LINE_LENGTHS = (2.8, 3.4, 4.0)
"""For the first, the second and any later attempt at a stage."""
MIN_MEAN_LINE_LENGTH = 2.05
_START_SAMPLES_PER_ATTEMPT = 24
_PLANS_PER_ATTEMPT = 4
_STRICT_ATTEMPT_COUNT = 2
"""The first attempts at a stage require an exact number of blocked lines, and later ones only a minimum."""
_ATTEMPTS_PER_STAGE = 8
"""After this many consecutive failures, the sampler backtracks."""
_BACKTRACK_DEPTHS = (1, 2, 3, 4)
_MEAN_ATTEMPTS_PER_OBJECT = 8
"""A room that needs more is rejected."""


class _PartialSequence(NamedTuple):
    """The first stages of a task sequence. No start or goal touches another, so a failed stage blocks no later one."""

    remaining_quota: Quota
    objects: tuple[Movable, ...] = ()
    transports: tuple[Transport, ...] = ()
    occupied_boxes: np.ndarray = np.empty((0, len(OrientedBox)))
    total_line_length: float = 0.0


class _Line(NamedTuple):
    length: float
    is_blocked: bool


class _Candidate(NamedTuple):
    """A start and a goal for the next object, with totals over the lines of its approach and its carry."""

    start: Pose
    goal: Goal
    line_length: float
    blocked_count: int


class _StageSampler:
    """Samples the next stage of a partial task sequence."""

    def __init__(self, sampler: ObjectSampler, robot_start: Start) -> None:
        self._sampler, self._robot_start, self._rng = sampler, robot_start, sampler.rng
        fixed_parts = collision_boxes.compute_fixed_parts(sampler.room.size, sampler.furniture)
        self._planner = RoomPlanner(sampler.room.size, fixed_parts, BENCHMARK_WORKSPACE)

    def _measure_line(self, start: Sequence[float], end: Sequence[float], max_length: float) -> _Line | None:
        """Return the horizontal line from ``start`` to ``end``, or None if its length is out of range."""
        length = round(math.dist(start[:2], end[:2]), 6)
        if not MIN_LINE_LENGTH <= length <= max_length:
            return None
        return _Line(length, is_line_blocked(self._sampler.fixed_bounds, *start[:2], *end[:2]))

    def _sample_candidates(
        self,
        sequence: _PartialSequence,
        item: Item,
        requirements: ObjectRequirements,
        blocked_counts: range,
        max_line_length: float,
    ) -> Iterator[_Candidate]:
        """Yield unoccupied starts and goals for ``item`` whose lines meet the length and ``blocked_counts`` limits."""
        goals = self._sampler.list_free_goals(item, requirements.ends_on_surface, sequence.occupied_boxes)
        if not goals:
            return
        position = sequence.objects[-1].goal.position if sequence.objects else self._robot_start.position
        min_length = MIN_MEAN_LINE_LENGTH * 2 * (len(sequence.objects) + 1) - sequence.total_line_length
        for _ in range(_START_SAMPLES_PER_ATTEMPT):
            if requirements.starts_on_surface:
                start = self._sampler.sample_surface_start(item)
            else:
                start = self._sampler.sample_floor_start(position)
            if not (approach := self._measure_line(position, start.position, max_line_length)):
                continue
            box = compute_oriented_bounds(item, start)
            robot_distance = compute_point_distance(box[None], 0, *self._robot_start.position)
            if robot_distance < ROBOT_START_OBJECT_CLEARANCE or not self._sampler.is_free(box, sequence.occupied_boxes):
                continue
            for goal in self._rng.shuffled(goals):
                if not (carry := self._measure_line(start.position, goal.position, max_line_length)):
                    continue
                length, blocked_count = approach.length + carry.length, approach.is_blocked + carry.is_blocked
                if length >= min_length and blocked_count in blocked_counts:
                    yield _Candidate(start, goal, length, blocked_count)
                    break

    def _has_valid_plan(self, transports: Sequence[Transport]) -> bool:
        """Return whether every segment of the nominal plan is feasible and has a length within the limits."""
        return all(
            nominal.segment.is_feasible and MIN_SEGMENT_LENGTH <= nominal.segment.length <= MAX_SEGMENT_LENGTH
            for nominal in plan_segments(self._planner, self._robot_start.position, transports)
        )

    def try_extend_sequence(self, sequence: _PartialSequence, failure_count: int) -> _PartialSequence | None:
        """Return ``sequence`` with one more object, or None if the sampled object has no valid start and goal.

        The constraints are relaxed as ``failure_count``, the number of consecutive failed attempts, increases.
        """
        quota = sequence.remaining_quota
        requirements = quota.sample_requirements(self._rng)
        if not (sampled := self._sampler.sample_object(requirements, sequence.objects)):
            return None
        item, mass = sampled
        blocked_counts = quota.sample_blocked_counts(self._rng, is_strict=failure_count < _STRICT_ATTEMPT_COUNT)
        max_line_length = MAX_LINE_LENGTHS[min(failure_count, len(MAX_LINE_LENGTHS) - 1)]
        candidates = self._sample_candidates(sequence, item, requirements, blocked_counts, max_line_length)
        for start, goal, line_length, blocked_count in islice(candidates, _PLANS_PER_ATTEMPT):
            transports = (*sequence.transports, make_transport(item, start, goal))
            if not self._has_valid_plan(transports):
                continue
            assert goal.landmark is not None and goal.relation
            landmark = self._sampler.furniture[goal.landmark]
            instruction = sample_instruction(self._rng, item.category, landmark.category, goal.relation)
            new_object = Movable(**dict(item), mass=mass, start=start, goal=goal, instruction=instruction)
            new_boxes = [compute_oriented_bounds(item, start), compute_square_bounds(item, goal)]
            return _PartialSequence(
                remaining_quota=quota.subtract_object(requirements, blocked_count),
                objects=(*sequence.objects, new_object),
                transports=transports,
                occupied_boxes=np.vstack([sequence.occupied_boxes, *new_boxes]),
                total_line_length=sequence.total_line_length + line_length,
            )
        return None


def sample_task_sequence(sampler: ObjectSampler, robot_start: Start, quota: Quota) -> tuple[Movable, ...] | None:
    """Return objects that meet ``quota`` and have a feasible nominal plan, or None if the attempts run out."""
    stage_sampler, prefixes = _StageSampler(sampler, robot_start), [_PartialSequence(quota)]
    failure_count = 0
    for _ in range(_MEAN_ATTEMPTS_PER_OBJECT * len(quota.mass_ranges)):
        if sequence := stage_sampler.try_extend_sequence(prefixes[-1], failure_count):
            if not sequence.remaining_quota.mass_ranges:
                return sequence.objects
            prefixes.append(sequence)
            failure_count = 0
        elif (failure_count := failure_count + 1) == _ATTEMPTS_PER_STAGE:
            del prefixes[max(len(prefixes) - sampler.rng.choice(_BACKTRACK_DEPTHS), 1) :]
            failure_count = 0
    return None
