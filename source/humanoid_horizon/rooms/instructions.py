"""The natural-language instruction of a stage: its templates, and the variants that a student receives."""

from humanoid_horizon.errors import InputError
from humanoid_horizon.rooms.schema import Scene
from humanoid_horizon.utils.rng import SeededRng

INSTRUCTION_VARIANTS = ("own", "varied", "reworded", "swapped")
_VARIED_INSTRUCTION_COUNT = 12

RELATION_PHRASES = {
    "middle": ("in the middle of the {}", "on the centre of the {}", "on top of the {}, in the middle"),
    "left_end": ("on the left end of the {}, as you face it", "on top of the {}, at the left as seen from its front"),
    "right_end": (
        "on the right end of the {}, as you face it",
        "on top of the {}, at the right as seen from its front",
    ),
    "front_edge": ("on the front edge of the {}", "on top of the {}, at the front"),
    "left": ("on the floor left of the {}, as you face it", "on the floor to the left of the {}, seen from its front"),
    "right": (
        "on the floor right of the {}, as you face it",
        "on the floor to the right of the {}, seen from its front",
    ),
    "front": ("on the floor in front of the {}", "on the floor just in front of the {}"),
    "behind": ("on the floor behind the {}", "on the floor at the back of the {}"),
}
"""The phrases for each goal relation. ``{}`` is the landmark's category."""
_SENTENCE_TEMPLATES = (
    "Put the {item} {location}.",
    "Place the {item} {location}.",
    "Pick up the {item} and set it down {location}.",
    "Fetch the {item} and leave it {location}.",
    "Carry the {item} over and put it {location}.",
    "The {item} goes {location}.",
    "Please move the {item} so that it stands {location}.",
    "Find the {item}, then place it {location}.",
)

# The held-out phrases and templates are used neither in training nor by the generator.
_HELD_OUT_PHRASES = {
    "middle": "centrally atop the {}",
    "left_end": "atop the {}, towards its left-hand side when you look at it",
    "right_end": "atop the {}, towards its right-hand side when you look at it",
    "front_edge": "atop the {}, close to the near side",
    "left": "on the ground by the {}, on its left-hand side when you look at it",
    "right": "on the ground by the {}, on its right-hand side when you look at it",
    "front": "on the ground before the {}",
    "behind": "on the ground to the rear of the {}",
}
_HELD_OUT_TEMPLATES = (
    "Could you bring the {item} across and stand it {location}?",
    "I would like the {item} to end up {location}.",
    "Take hold of the {item}; it belongs {location}.",
    "Relocate the {item}, positioning it {location}.",
)


def _format_instruction(template: str, phrase: str, object_category: str, landmark_category: str) -> str:
    return template.format(item=object_category, location=phrase.format(landmark_category)).replace("_", " ")


def sample_instruction(rng: SeededRng, object_category: str, landmark_category: str, relation: str) -> str:
    """Return a random instruction to move an object to the goal that ``relation`` defines at a landmark."""
    phrase = rng.choice(RELATION_PHRASES[relation])
    return _format_instruction(rng.choice(_SENTENCE_TEMPLATES), phrase, object_category, landmark_category)


def list_instructions(scene: Scene, stage: int, variant: str) -> list[str]:
    """Return the instructions that a student may receive for ``stage``. They depend only on the arguments.

    ``variant`` is one of:

    - ``own``: the scene's instruction.
    - ``varied``: that and 11 samples from the generator's templates, or 11 copies if the goal has no landmark.
    - ``reworded``: one paraphrase from the held-out templates.
    - ``swapped``: the next stage's instruction.
    """
    if variant == "swapped":
        stage += 1
    stage %= len(scene.objects)
    item, rng = scene.objects[stage], SeededRng(f"{scene.name}-{stage}-{variant}")
    entry = f"{scene.name}: objects[{stage}]"
    if not item.instruction or not item.instruction.strip():
        raise InputError(f"{entry} has no instruction, which is a student's only description of the stage")

    landmark_index, relation = item.goal.landmark, item.goal.relation
    if landmark_index is None or landmark_index >= len(scene.furniture) or relation not in RELATION_PHRASES:
        if variant == "reworded":
            raise InputError(f"{entry} cannot be reworded: its goal names no landmark and relation")
        return [item.instruction] * (_VARIED_INSTRUCTION_COUNT if variant == "varied" else 1)

    landmark_category = scene.furniture[landmark_index].category
    if variant == "reworded":
        template = rng.choice(_HELD_OUT_TEMPLATES)
        return [_format_instruction(template, _HELD_OUT_PHRASES[relation], item.category, landmark_category)]
    sample_count = _VARIED_INSTRUCTION_COUNT - 1 if variant == "varied" else 0
    samples = [sample_instruction(rng, item.category, landmark_category, relation) for _ in range(sample_count)]
    return [item.instruction, *samples]
