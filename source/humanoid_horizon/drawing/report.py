"""An evaluation as one offline HTML page."""

import itertools
import shlex
from pathlib import Path
from typing import Any

import numpy as np
from shapely import LineString

from humanoid_horizon.drawing.pages import render_template
from humanoid_horizon.drawing.playback import MAX_COORDINATE
from humanoid_horizon.drawing.room_geometry import pack_room_without_meshes
from humanoid_horizon.evaluation.episode_result import EpisodeResult, StageResult
from humanoid_horizon.evaluation.metrics import EvaluationResult
from humanoid_horizon.evaluation.paper_results import get_paper_results
from humanoid_horizon.rooms.collision_boxes import WALL_COUNT
from humanoid_horizon.rooms.columns import Box, ObjectPose
from humanoid_horizon.rooms.obstacles import MIN_OVERHEAD_HEIGHT
from humanoid_horizon.rooms.schema import Scene
from humanoid_horizon.rooms.stage_limits import BASE_STAGE_STEPS, GOAL_TOLERANCE
from humanoid_horizon.utils.atomic_write import write_text_atomically

PATH_TOLERANCE = 0.03
"""Metres. The maximum error of the simplified root path that is drawn. Simplification keeps the page small."""
_SVG_UNITS_PER_METRE = 100


def _convert_to_svg(points: np.ndarray) -> list[int]:
    """Convert room coordinates (..., 2) to a flat list of integer SVG coordinates, whose y axis points down."""
    scaled = points.clip(-MAX_COORDINATE, MAX_COORDINATE) * (_SVG_UNITS_PER_METRE, -_SVG_UNITS_PER_METRE)
    return scaled.round().astype(int).ravel().tolist()


def _serialize_rectangle(center: np.ndarray, half_size: np.ndarray, yaw: float) -> list[int]:
    """Return the center, the half size and the rotation in degrees, in SVG coordinates."""
    return [*_convert_to_svg(center), *map(abs, _convert_to_svg(half_size)), -round(np.degrees(yaw))]


def _serialize_furniture(box: np.ndarray) -> dict[str, Any]:
    """Return the rectangle and top height of ``box``. An overhead box has no height, and is drawn as an outline."""
    bottom, top = float(box[Box.Z] - box[Box.HALF_Z]), float(box[Box.Z] + box[Box.HALF_Z])
    return {
        "box": _serialize_rectangle(box[Box.XY], box[Box.HALF_XY], box[Box.YAW]),
        "height": round(top, 2) if bottom < MIN_OVERHEAD_HEIGHT else None,
    }


def _serialize_floor_plan(scene: Scene) -> dict[str, Any]:
    batch = pack_room_without_meshes(scene)
    furniture = sorted(batch.fixed_bounds[0, WALL_COUNT:], key=lambda box: box[Box.Z] + box[Box.HALF_Z])
    half_sizes = batch.object_size[0, :, :2] / 2
    objects = zip(scene.objects, batch.object_start[0], batch.object_goal[0], half_sizes, strict=True)
    return {
        "halfSize": [round(_SVG_UNITS_PER_METRE / 2 * side) for side in scene.room.size],
        "furniture": list(map(_serialize_furniture, furniture)),
        "objects": [
            {
                "start": _serialize_rectangle(start[ObjectPose.XY], half_size, start[ObjectPose.YAW]),
                "goal": _serialize_rectangle(goal[ObjectPose.XY], half_size, goal[ObjectPose.YAW]),
                "instruction": item.instruction,
            }
            for item, start, goal, half_size in objects
        ],
    }


def _has_custom_step_limit(stage: StageResult) -> bool:
    return stage.step_limit not in (None, BASE_STAGE_STEPS)


def _describe_stage(stage: StageResult) -> tuple[str, str]:
    """Return the text that describes ``stage``, and its CSS class."""
    if stage.success:
        status, css_class = "placed", "success"
    elif stage.cause:
        status, css_class = stage.cause, "failure"
    else:
        status, css_class = "not started", "muted"
    if stage.disturbed_step is not None:
        status, css_class = f"{status}, then disturbed", "failure"
    if _has_custom_step_limit(stage):
        status += f" (limit {stage.step_limit} steps)"
    return f"{stage.category}, {stage.mass:.1f} kg: {status}", css_class


def _describe_settings(evaluation: EvaluationResult) -> list[tuple[str, str, bool]]:
    """Return the name and value of each setting of the stage rule, and whether it differs from the benchmark's."""
    is_custom_tolerance = evaluation.goal_tolerance != GOAL_TOLERANCE
    tolerance = f"{evaluation.goal_tolerance:g} m" + ", not the protocol's" * is_custom_tolerance
    stages = [stage for episode in evaluation.results for stage in episode.stages]
    limits = [stage.step_limit or BASE_STAGE_STEPS for stage in stages if _has_custom_step_limit(stage)]
    step_limit = f"{BASE_STAGE_STEPS} steps"
    if limits:
        limit_range = " to ".join(map(str, sorted({min(limits), max(limits)})))
        step_limit = (
            f"{limit_range} steps in {len(limits)} of {len(stages)} stages, not the benchmark's {BASE_STAGE_STEPS}"
        )
    return [("Goal tolerance", tolerance, is_custom_tolerance), ("Stage limit", step_limit, bool(limits))]


def _find_unused_directory(report_path: Path) -> Path:
    """Return a path beside the report that does not exist, so that it holds no other evaluation's recordings."""
    candidates = (report_path.with_name(f"{report_path.stem}-episodes-{number}") for number in itertools.count(1))
    return next(candidate for candidate in candidates if not candidate.exists())


def _build_record_command(evaluation: EvaluationResult, record_directory: Path) -> str:
    """Return the shell command that repeats ``evaluation`` and records it. Its paths may be relative to the cwd."""
    options = {
        "--task": evaluation.task,
        "--scenes": evaluation.scenes,
        "--checkpoint": evaluation.checkpoint,
        "--episodes-per-scene": evaluation.episodes_per_scene,
        "--seed": evaluation.seed,
        "--record": record_directory,
    }
    arguments = [str(argument) for option in options.items() for argument in option]
    if not any(override.startswith("physics=") for override in evaluation.overrides):
        arguments.append(f"physics={evaluation.physics}")
    command = ["humanoid-horizon", "evaluate", *arguments, *evaluation.overrides]
    return f"cd {shlex.quote(str(Path.cwd()))} && {shlex.join(command)}"


def _serialize_episode(episode: EpisodeResult, plan_index: int, root_path: np.ndarray) -> dict[str, Any]:
    """Return one row of the episode table. ``root_path`` (T, 2) is truncated at its first non-finite point."""
    root_path = root_path[np.logical_and.accumulate(np.isfinite(root_path).all(axis=1))]
    drawn_path = root_path
    if len(root_path) > 1:
        drawn_path = np.array(LineString(root_path).simplify(PATH_TOLERANCE, preserve_topology=False).coords)
    failure_frames = [min(failure.step, len(root_path) - 1) for failure in episode.failures] if len(root_path) else []
    return {
        "index": episode.index,
        "scene": episode.scene,
        "success": episode.success,
        "status": episode.status,
        "placedCount": episode.placed_count,
        "steps": episode.steps,
        "failureStep": episode.failure_step,
        "stages": [_describe_stage(stage) for stage in episode.stages],
        "planIndex": plan_index,
        "path": _convert_to_svg(drawn_path),
        "failurePoints": [_convert_to_svg(root_path[frame]) for frame in failure_frames],
    }


def write_report(
    evaluation: EvaluationResult,
    scenes: list[Scene],
    root_paths: list[np.ndarray],
    path: str | Path,
    record_directory: Path | None = None,
) -> None:
    """Write the report atomically to ``path``.

    ``scenes[i]`` and ``root_paths[i]``, the (T, 2) trajectory of the root link, belong to ``evaluation.results[i]``.
    ``record_directory`` contains the recordings. If it is None, the page shows the command that records them.
    """
    path = Path(path)
    replay_directory = (record_directory or _find_unused_directory(path)).resolve()
    plan_indices = {scene: index for index, scene in enumerate(dict.fromkeys(scenes))}
    rows = sorted(zip(evaluation.results, scenes, root_paths, strict=True), key=lambda row: row[0].sort_key)
    data = {
        "plans": [_serialize_floor_plan(scene) for scene in plan_indices],
        "episodes": [_serialize_episode(episode, plan_indices[scene], root_path) for episode, scene, root_path in rows],
        "replayCommand": shlex.join(["humanoid-horizon", "replay", str(replay_directory), "--episode"]),
        "recordCommand": None if record_directory else _build_record_command(evaluation, replay_directory),
    }
    page = render_template(
        "report.html",
        evaluation=evaluation,
        settings=_describe_settings(evaluation),
        paper=get_paper_results(evaluation.task, evaluation.scenes, len(evaluation.succ)),
        data=data,
    )
    write_text_atomically(path, page)
