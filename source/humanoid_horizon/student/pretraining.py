"""Retraining of a mapping student's instruction parser and perception, which needs no simulator."""

import copy
import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any

import torch

from humanoid_horizon.errors import InputError
from humanoid_horizon.learning.networks import Actor
from humanoid_horizon.rooms.schema import Scene
from humanoid_horizon.student.categories import add_scene_categories
from humanoid_horizon.student.mapping_trainer import describe_categories
from humanoid_horizon.student.policy import Student

_UNKNOWN_CLASS_LAST = ("network.parser.object_head.", "network.parser.landmark_head.")


def _describe_camera(description: Mapping[str, Any], uses_depth: bool) -> dict[str, Any]:
    """Return ``description`` for a depth or an RGB camera."""
    changed = copy.deepcopy(dict(description))
    changed["camera"]["depth"], changed["input_shapes"]["image"][0] = uses_depth, 1 if uses_depth else 3
    changed["observations"]["image"][0][1] = math.prod(changed["input_shapes"]["image"])
    return changed


def extend_student(
    student: Student,
    teacher: Actor,
    scenes: Sequence[Scene],
    synonyms: Mapping[str, Sequence[str]],
    uses_depth: bool,
    new_perception_width: int | None = None,
) -> Student:
    """Return a copy of ``student`` with the new categories of ``scenes``, and with ``synonyms`` by category name.

    New classes and a new depth estimator start from random weights, as does all perception if
    ``new_perception_width`` is given.
    """
    categories = add_scene_categories(student.network.categories, scenes)
    if unknown_names := synonyms.keys() - {category.name for category in categories}:
        raise InputError(f"--synonym: {min(unknown_names)!r} is a category of neither the student nor --scenes")
    fields = [dataclasses.asdict(category) for category in categories]
    for entry in fields:
        entry["synonyms"] = tuple(dict.fromkeys((*entry["synonyms"], *synonyms.get(entry["name"], ()))))
    width = new_perception_width or student.cfg["detector_width"]
    cfg = student.cfg | {"categories": fields, "detector_width": width, "uses_depth": uses_depth}
    extended = Student(cfg, _describe_camera(student.description, uses_depth))
    new_weights = extended.state_dict()
    with torch.no_grad():
        for name, old in student.state_dict().items():
            if name.startswith(_UNKNOWN_CLASS_LAST):
                new_weights[name][: len(old) - 1], new_weights[name][-1] = old[:-1], old[-1]
            elif name in new_weights and not (new_perception_width and name.startswith("network.perception.")):
                (new_weights[name][: len(old)] if old.dim() else new_weights[name]).copy_(old)
    describe_categories(extended.network, teacher, first_index=len(student.network.categories))
    return extended.eval()
