"""The scene check: whether a scene can be simulated and its task sequence completed. It runs no policy."""

import math
from collections.abc import Iterator, Sequence

from humanoid_horizon.robot.body import HUMANOID
from humanoid_horizon.robot.workspace import Workspace
from humanoid_horizon.rooms.schema import Scene
from humanoid_horizon.rooms.stage_limits import GOAL_TOLERANCE
from humanoid_horizon.rooms.validation.bodies import list_static_bodies
from humanoid_horizon.rooms.validation.diagnostics import Diagnostic, Severity, has_severity, label_objects
from humanoid_horizon.rooms.validation.plan_checks import check_nominal_plan
from humanoid_horizon.rooms.validation.range_checks import check_ranges
from humanoid_horizon.rooms.validation.support_checks import check_supports


def _check_goal_distances(scene: Scene, goal_tolerance: float) -> Iterator[Diagnostic]:
    """Yield a diagnostic for each object that starts within ``goal_tolerance`` of its goal."""
    for entry, item in zip(label_objects(scene), scene.objects, strict=True):
        if (distance := round(math.dist(item.start.position, item.goal.position), 6)) <= goal_tolerance:
            cause = (
                f"the object starts at its goal: the distance of {distance:.3g} m is within the goal tolerance of "
                f"{goal_tolerance:g} m, so the stage ends, and fails, before the object is carried"
            )
            yield Diagnostic(entry, cause, Severity.NONFATAL_ERROR)


def check_scene(
    scene: Scene,
    goal_tolerance: float = GOAL_TOLERANCE,
    furniture_labels: Sequence[str] | None = None,
    workspace: Workspace = HUMANOID.workspace,
) -> list[Diagnostic]:
    """Return the diagnostics of ``scene`` for a robot with ``workspace``.

    The ranges are checked first, then the supports and goals, then the nominal plan. An ``ERROR`` in one group skips
    the later groups. ``furniture_labels`` overrides the names that messages use for ``scene.furniture``.
    """
    diagnostics = list(check_ranges(scene, workspace, furniture_labels))
    if has_severity(diagnostics, Severity.ERROR):
        return diagnostics
    static_bodies = list_static_bodies(scene, furniture_labels)
    diagnostics += [*check_supports(scene, static_bodies, workspace), *_check_goal_distances(scene, goal_tolerance)]
    if has_severity(diagnostics, Severity.ERROR):
        return diagnostics
    return [*diagnostics, *check_nominal_plan(scene, static_bodies, workspace)]
