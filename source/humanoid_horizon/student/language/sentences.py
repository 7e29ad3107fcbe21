"""Generated instructions with their labels."""

import random
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from humanoid_horizon.student.categories import Category
from humanoid_horizon.student.language import lexicon

RELATIONS = ("middle", "left_end", "right_end", "front_edge", "left", "right", "front", "behind")
ON_TOP_RELATION_COUNT = 4
"""The first relations put the object on the landmark, and the others put it on the floor."""

_SLOTS = {
    "on": lexicon.ON,
    "floor": lexicon.FLOOR,
    "middle": lexicon.MIDDLE,
    "end": lexicon.END,
    "front_edge": lexicon.FRONT_EDGE,
    "view": lexicon.VIEWPOINTS + "|" * 11,
    "toward": lexicon.TOWARD,
    "beside": lexicon.BESIDE,
    "place": lexicon.PLACE_VERBS,
    "fetch": lexicon.FETCH_VERBS,
    "place_it": lexicon.PLACE_IT,
}


class LabeledSentence(NamedTuple):
    """An instruction. A label equal to the number of classes means that this part is unknown; -100 means undefined."""

    text: str
    object_index: int
    landmark_index: int
    relation_index: int


class SentenceGenerator:
    """Generates instructions about ``categories``. Three in ten ask for something that the student cannot do."""

    def __init__(self, categories: Sequence[Category], seed: int) -> None:
        self.rng, self.unknown_index = random.Random(seed), len(categories)
        self.names: dict[bool, dict[int, list[str]]] = defaultdict(dict)
        for index, category in enumerate(categories):
            synonyms = [*filter(None, lexicon.SYNONYMS.get(category.name, "").split("|")), *category.synonyms]
            own_name = category.name.replace("_", " ")
            self.names[category.is_movable][index] = [own_name] * (1 + len(synonyms) // 2) + synonyms
        self.unknown_names = {}
        for is_movable, nouns in ((True, lexicon.UNKNOWN_OBJECTS), (False, lexicon.UNKNOWN_LANDMARKS)):
            # Furniture cannot be carried, and a movable object is not a landmark.
            other_role = {name for names in self.names[not is_movable].values() for name in names}
            known = {name for names in self.names[is_movable].values() for name in names}
            self.unknown_names[is_movable] = sorted(({*nouns.split("|")} | other_role) - known)

    def generate_sentence(self) -> LabeledSentence:
        """Return a random instruction."""
        rng = self.rng
        fault = rng.choices(["", "object", "landmark", "relation", "frame", "unrelated"], [70, 7, 7, 6, 8, 2])[0]
        object_phrase, object_index = self._sample_noun_phrase(True, fault == "object")
        landmark_phrase, landmark_index = self._sample_noun_phrase(False, fault == "landmark")
        relation_index = rng.randrange(len(RELATIONS))
        side = "right" if "right" in RELATIONS[relation_index] else "left"
        phrases = lexicon.RELATION_PHRASES[RELATIONS[relation_index].replace(side, "{side}")]
        place = self._expand(
            lexicon.UNKNOWN_RELATION_PHRASES if fault == "relation" else phrases, x=landmark_phrase, side=side
        )
        frames = {"frame": lexicon.UNKNOWN_FRAMES, "unrelated": lexicon.UNRELATED_SENTENCES}.get(fault, lexicon.FRAMES)
        text = self._expand(frames, o=object_phrase, x=landmark_phrase, p=place)
        text = self._expand(lexicon.PREFIXES) * (rng.random() < 0.3) + text
        text += self._expand(lexicon.SUFFIXES) * (rng.random() < 0.15) + rng.choice([".", ".", ".", "", "", "!", "?"])
        if fault in ("relation", "frame", "unrelated"):
            return LabeledSentence(text, -100, -100, len(RELATIONS))
        return LabeledSentence(text, object_index, landmark_index, relation_index)

    def _sample_noun_phrase(self, is_movable: bool, is_unknown: bool) -> tuple[str, int]:
        index = self.unknown_index if is_unknown else self.rng.choice(list(self.names[is_movable]))
        name = self.rng.choice(self.unknown_names[is_movable] if is_unknown else self.names[is_movable][index])
        adjective = f"{self._expand(lexicon.ADJECTIVES)} " * (self.rng.random() < 0.1)
        return self._expand("the |" * 12 + "that |my |this |a |our |") + adjective + name, index

    def _expand(self, alternatives: str, **values: str) -> str:
        """Return one of ``alternatives``, with each slot replaced by its entry in ``values`` or a random filler."""
        template = self.rng.choice(alternatives.split("|"))
        return re.sub(r"{(\w+)}", lambda slot: values.get(slot[1]) or self._expand(_SLOTS[slot[1]]), template)
