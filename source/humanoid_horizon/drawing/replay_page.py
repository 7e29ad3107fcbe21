"""A replay as one self-contained web page."""

import base64
from typing import Any

import numpy as np
from pydantic.alias_generators import to_camel

from humanoid_horizon.drawing.camera import Camera
from humanoid_horizon.drawing.framing import DEFAULT_ASPECT_RATIO, make_follow_camera
from humanoid_horizon.drawing.pages import render_template
from humanoid_horizon.drawing.playback import Replay, ViewOptions
from humanoid_horizon.drawing.primitives import ShapeRow
from humanoid_horizon.drawing.shading import SHADING
from humanoid_horizon.evaluation.recording_directory import EpisodeEntry, group_by_status

PLAYBACK_SPEEDS = (0.1, 0.25, 0.5, 1, 2, 4)


def _convert_keys_to_camel_case(values: dict[str, Any]) -> dict[str, Any]:
    return {to_camel(key): value for key, value in values.items()}


def _serialize_shapes(*shapes: np.ndarray) -> list[list[float]]:
    return np.concatenate(shapes).round(5).tolist()


def _serialize_camera(camera: Camera) -> dict[str, Any]:
    return _convert_keys_to_camel_case(vars(camera) | {"target": camera.target.tolist()})


def build_replay_page(replay: Replay, options: ViewOptions, entries: list[EpisodeEntry] | None = None) -> str:
    """Return the HTML. With more than one of ``entries`` it has an episode menu, which needs the replay server."""
    room, overview = replay.room, replay.plan_overview(options.azimuth)
    follow_camera = make_follow_camera(
        replay.positions[options.frames[0], 0, :2], replay.robot.height, overview.azimuth
    )
    poses = np.concatenate([replay.positions[options.frames], replay.quats[options.frames]], axis=2)
    data = {
        "fps": replay.fps,
        "firstFrame": options.frames[0],
        "stage": replay.stage[options.frames].tolist(),
        "captions": replay.captions,
        "poses": base64.b64encode(poses.astype("<f4").tobytes()).decode(),
        "bodyShapes": [_serialize_shapes(shapes) for shapes in replay.body_shapes],
        "furniture": _serialize_shapes(room.furniture, room.footprints),
        "goals": [_serialize_shapes(goal) for goal in room.goals],
        "viewer": {
            "columns": {to_camel(column.name.lower()): column.value for column in ShapeRow},
            "shading": _convert_keys_to_camel_case(SHADING._asdict()),
            "aspectRatio": DEFAULT_ASPECT_RATIO,
            "roomSize": replay.scene.room.size,
            "floor": _serialize_shapes(room.floor),
            "walls": _serialize_shapes(room.walls),
        },
        "overviewCamera": _serialize_camera(overview),
        "followCamera": _serialize_camera(follow_camera),
    }
    return render_template(
        "replay.html",
        replay=replay,
        outcome=replay.outcome,
        options=options,
        events=replay.select_events(options.frames),
        speeds=sorted({*PLAYBACK_SPEEDS, options.speed}),
        entries_by_status=group_by_status(entries) if entries and len(entries) > 1 else None,
        data=data,
    )
