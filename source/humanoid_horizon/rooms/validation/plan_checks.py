"""Checks of a scene's nominal plan. The planner is a heuristic, so its result alone is only a warning."""

from collections.abc import Iterator, Sequence

import numpy as np

from humanoid_horizon.robot.workspace import Workspace
from humanoid_horizon.rooms.box_geometry import make_oriented_boxes
from humanoid_horizon.rooms.columns import ObjectPose, Payload
from humanoid_horizon.rooms.planning.base_placement import FEASIBLE, INFEASIBLE, MARGINAL
from humanoid_horizon.rooms.planning.nominal_plan import NominalSegment, compute_nominal_plan, sum_stage_lengths
from humanoid_horizon.rooms.schema import Scene
from humanoid_horizon.rooms.stage_limits import MAX_PATH_LENGTH, MAX_STAGE_STEPS
from humanoid_horizon.rooms.validation.bodies import NamedBody
from humanoid_horizon.rooms.validation.diagnostics import Diagnostic, Severity, label_objects
from humanoid_horizon.rooms.validation.obstructions import describe_base_pose, describe_bottleneck, is_enclosed

INFEASIBLE_PATH_LENGTH = 42.0
"""Metres: ``MAX_STAGE_STEPS`` at 30 Hz and the reward's target speed of 1.4 m/s, with no time to lift or place."""


def _check_path_length(entry: str, length: float) -> Iterator[Diagnostic]:
    """Yield a diagnostic if a stage's path of ``length`` metres exceeds what the largest step limit provides for."""
    if length > MAX_PATH_LENGTH:
        cause = (
            f"the path is too long for the stage's steps: the approach and the carry total {length:.1f} m, and the "
            f"maximum of {MAX_STAGE_STEPS} steps provides for {MAX_PATH_LENGTH:g} m"
        )
        severity = Severity.NONFATAL_ERROR if length > INFEASIBLE_PATH_LENGTH else Severity.WARNING
        yield Diagnostic(entry, cause, severity)


def _list_object_bodies(scene: Scene, nominal: NominalSegment) -> list[NamedBody]:
    """Return the bounding box of each object at the start of ``nominal``."""
    poses, half_extents = nominal.object_poses, nominal.payloads[:, Payload.HALF_EXTENTS]
    boxes = make_oriented_boxes(
        np.column_stack([poses[:, ObjectPose.POSITION], half_extents, poses[:, ObjectPose.YAW]])
    )
    return [NamedBody(label, box[None]) for label, box in zip(label_objects(scene), boxes, strict=True)]


def _check_segment(
    scene: Scene,
    static_bodies: Sequence[NamedBody],
    nominal: NominalSegment,
    has_valid_origin: bool,
    workspace: Workspace,
) -> Iterator[Diagnostic]:
    """Yield why the path or the base pose of ``nominal`` is not ``FEASIBLE``."""
    segment, objects = nominal.segment, _list_object_bodies(scene, nominal)
    stage_object = objects.pop(nominal.stage)
    entry = f"{stage_object.name} {'goal' if nominal.is_carrying else 'start'}"
    others = [*static_bodies, *objects]
    origin = "from ({:.2f}, {:.2f})".format(*segment.path[0])
    bottleneck = describe_bottleneck(segment, others if nominal.is_carrying else [*others, stage_object])
    has_valid_endpoints = has_valid_origin and segment.base_pose_grade != INFEASIBLE
    if segment.path_grade == INFEASIBLE and is_enclosed(scene, static_bodies, nominal, workspace):
        yield Diagnostic(entry, f"no path {origin}: enclosed by {bottleneck}", Severity.NONFATAL_ERROR)
    elif segment.path_grade == INFEASIBLE and has_valid_endpoints:
        yield Diagnostic(entry, f"no path {origin}: the planner cannot pass {bottleneck}", Severity.WARNING)
    elif segment.path_grade == MARGINAL and has_valid_endpoints:
        cause = f"the path {origin} is narrower than any in the benchmark, beside {bottleneck}"
        yield Diagnostic(entry, cause, Severity.WARNING)
    if segment.base_pose_grade != FEASIBLE:
        yield Diagnostic(entry, describe_base_pose(nominal, others, workspace), Severity.WARNING)


def check_nominal_plan(scene: Scene, static_bodies: Sequence[NamedBody], workspace: Workspace) -> Iterator[Diagnostic]:
    """Yield a diagnostic for each base pose and path of the nominal plan that is marginal, infeasible or too long."""
    plan = compute_nominal_plan(scene, workspace)
    has_valid_origin = True
    for nominal in plan:
        if not nominal.segment.is_feasible:
            yield from _check_segment(scene, static_bodies, nominal, has_valid_origin, workspace)
        # An infeasible base pose may be inside furniture, so a path to it or from it says nothing about the scene.
        has_valid_origin = nominal.segment.base_pose_grade != INFEASIBLE
    stage_lengths = sum_stage_lengths([nominal.segment for nominal in plan])
    for entry, length in zip(label_objects(scene), stage_lengths, strict=True):
        yield from _check_path_length(entry, length)
