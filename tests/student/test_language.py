"""The instruction parser of the shipped student, and the sentences that it is trained on."""

import re

import pytest
import torch

from humanoid_horizon import weights
from humanoid_horizon.learning.checkpoint import read_checkpoint
from humanoid_horizon.rooms.catalog import CATALOG
from humanoid_horizon.rooms.instructions import RELATION_PHRASES, list_instructions
from humanoid_horizon.rooms.sources import load_scenes
from humanoid_horizon.student.categories import list_catalog_categories
from humanoid_horizon.student.checkpoint import load_student
from humanoid_horizon.student.language.encoder import SentenceEncoder
from humanoid_horizon.student.language.lexicon import SYNONYMS
from humanoid_horizon.student.language.sentences import RELATIONS, SentenceGenerator
from humanoid_horizon.student.state import Status

HELD_OUT_WORDS = (
    "atop|centrally|towards|-hand|near side|ground|before|rear|"
    "could you|bring|would like|end up|take hold|belongs|relocate|positioning"
)


@pytest.fixture(scope="module")
def interpret_text():
    network, encoder = load_student(read_checkpoint(weights.DEPTH_STUDENT)).network, SentenceEncoder()

    @torch.no_grad()
    def interpret(text):
        parsed = network.grounding.interpret_instruction(*network.parser(encoder.embed_tokens([text]).float()))
        objects, landmarks = (
            {entry.name for entry, match in zip(network.categories, parsed[key][0], strict=True) if match > 0.9}
            for key in ("object_match", "landmark_match")
        )
        return Status(int(parsed["status"])), objects, landmarks, RELATIONS[parsed["relation"].argmax()]

    return interpret


def test_lexicon_covers_the_catalog_and_the_relations():
    assert SYNONYMS.keys() == CATALOG.keys() and set(RELATIONS) == RELATION_PHRASES.keys()


def test_training_sentences_omit_the_words_of_the_reworded_instructions():
    reworded = [list_instructions(scene, 0, "reworded")[0] for scene in load_scenes("validation", 2)]
    assert all(len(re.findall(HELD_OUT_WORDS, text.lower())) >= 2 for text in reworded)
    generator = SentenceGenerator(list_catalog_categories(), 0)
    training_text = " ".join(generator.generate_sentence().text for _ in range(5000)).lower()
    assert not re.findall(rf"\b({HELD_OUT_WORDS})\b", training_text)


@pytest.mark.slow
@pytest.mark.huggingface
@pytest.mark.parametrize(
    ("text", "expected_object", "expected_landmark", "expected_relation"),
    [
        ("Put the crate on the right end of the dresser.", "crate", "dresser", "right_end"),
        ("Put the crate on the left end of the dresser.", "crate", "dresser", "left_end"),
        ("please move the garbage can to the left of the couch", "trash_bin", "sofa", "left"),
        ("Behind the armchair is where the suitcase goes.", "suitcase", "armchair", "behind"),
        ("PUT THE TOOLBOX ON THE TABLE", "toolbox", "coffee_table", "middle"),
    ],
)
def test_instruction_is_parsed(interpret_text, text, expected_object, expected_landmark, expected_relation):
    status, objects, landmarks, relation = interpret_text(text)
    assert status == Status.SCANNING and relation == expected_relation
    assert expected_object in objects and expected_landmark in landmarks


@pytest.mark.slow
@pytest.mark.huggingface
@pytest.mark.parametrize(
    ("text", "expected_status"),
    [
        ("Put the banana in the middle of the desk.", Status.UNKNOWN_OBJECT),
        ("Put the sofa in front of the desk.", Status.UNKNOWN_OBJECT),
        ("Put the crate in front of the window.", Status.UNKNOWN_LANDMARK),
        ("Put the crate under the desk.", Status.UNKNOWN_REQUEST),
        ("Put the crate on top of the floor lamp.", Status.UNKNOWN_REQUEST),
        ("Do not put the crate on the desk.", Status.UNKNOWN_REQUEST),
        ("What time is it?", None),
    ],
)
def test_unknown_request_is_refused(interpret_text, text, expected_status):
    status = interpret_text(text)[0]
    assert status >= Status.UNKNOWN_OBJECT and expected_status in (status, None)
