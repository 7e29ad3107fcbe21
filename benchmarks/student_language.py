"""Measure how often the shipped parser misreads or refuses a good instruction, and accepts a bad one.

uv run benchmarks/student_language.py [SPLIT]
"""

import itertools
import sys

import torch

from humanoid_horizon import weights
from humanoid_horizon.learning.checkpoint import read_checkpoint
from humanoid_horizon.rooms.instructions import list_instructions
from humanoid_horizon.rooms.sources import load_scenes
from humanoid_horizon.student.checkpoint import load_student
from humanoid_horizon.student.language.encoder import SentenceEncoder
from humanoid_horizon.student.language.sentences import RELATIONS
from humanoid_horizon.student.state import Status

_NOUNS = ("pumpkin", "trumpet", "kayak", "lantern", "sandcastle", "giraffe", "notebook", "drone", "saddle", "teapot")
_SITES = (
    "jacuzzi",
    "staircase",
    "tractor",
    "flagpole",
    "chimney",
    "driveway",
    "trampoline",
    "skylight",
    "well",
    "kennel",
)
_KNOWN_PAIRS = (("crate", "desk"), ("stool", "sofa"), ("toolbox", "workbench"), ("cooler", "counter"))
_UNSUPPORTED = (
    "Hide the {} under the {}.",
    "Stuff the {} inside the {}.",
    "Please don't put the {} on the {}.",
    "Hurl the {} at the {}.",
    "Which is bigger, the {} or the {}?",
    "Polish the {} and the {}.",
    "Hang the {} above the {}.",
    "Yesterday I saw the {} by the {}.",
)
BAD_INSTRUCTIONS = {
    "unknown object": [
        f"Put the {noun} on the floor in front of the {pair[1]}."
        for noun, pair in itertools.product(_NOUNS, _KNOWN_PAIRS)
    ],
    "unknown landmark": [
        f"Put the {pair[0]} on the floor in front of the {site}."
        for site, pair in itertools.product(_SITES, _KNOWN_PAIRS)
    ],
    "unsupported request": [text.format(*pair) for text, pair in itertools.product(_UNSUPPORTED, _KNOWN_PAIRS)],
}
"""Their unknown nouns and their sentence frames occur nowhere in training."""


@torch.no_grad()
def main(split: str = "validation") -> None:
    """Print the rates for the two-object instructions of ``split``, in both wordings, and for the bad instructions."""
    network, encoder = load_student(read_checkpoint(weights.DEPTH_STUDENT)).network, SentenceEncoder()
    indices = {category.name: index for index, category in enumerate(network.categories)}

    def interpret_texts(texts: list[str]) -> dict[str, torch.Tensor]:
        return network.grounding.interpret_instruction(*network.parser(encoder.embed_tokens(texts).float()))

    stages = [(scene, stage, item) for scene in load_scenes(split, 2) for stage, item in enumerate(scene.objects)]
    expected = {
        "object_match": [indices[item.category] for _, _, item in stages],
        "landmark_match": [indices[scene.furniture[item.goal.landmark].category] for scene, _, item in stages],
        "relation": [RELATIONS.index(item.goal.relation) for _, _, item in stages],
    }
    for wording in ("own", "reworded"):
        parsed = interpret_texts([list_instructions(scene, stage, wording)[0] for scene, stage, _ in stages])
        is_refused = parsed["status"][:, 0] >= Status.UNKNOWN_OBJECT
        is_correct = torch.stack(
            [parsed[name][range(len(stages)), labels] == 1 for name, labels in expected.items()]
        ).all(0)
        print(
            f"{wording}: of {len(stages)}, {is_refused.sum()} refused and {(~is_correct & ~is_refused).sum()} misread"
        )
    for kind, texts in BAD_INSTRUCTIONS.items():
        print(f"{kind}: of {len(texts)}, {(interpret_texts(texts)['status'] < Status.UNKNOWN_OBJECT).sum()} accepted")


if __name__ == "__main__":
    main(*sys.argv[1:])
