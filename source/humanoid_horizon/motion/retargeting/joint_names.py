"""Parsing of joint names into a side and a body part, independent of the naming convention."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

_SIDE_WORDS = {
    **dict.fromkeys(("left", "lft", "lf", "lt", "l"), "left"),
    **dict.fromkeys(("right", "rght", "rgt", "rt", "r"), "right"),
}
"""Longer spellings take precedence if a name contains several."""
_LEVEL_WORDS = {
    **dict.fromkeys(("upper", "uppr", "upr", "up"), "upper"),
    **dict.fromkeys(("lower", "lowr", "lwr", "low", "lo", "fore", "down"), "lower"),
}
"""Qualifiers of ``arm`` and ``leg``."""
_PART_SYNONYMS = {
    "hip": ("hip",),
    "upper_leg": ("thigh", "femur"),
    "leg": ("leg",),
    "lower_leg": ("knee", "shin", "calf", "shank", "tibia", "crus"),
    "ankle": ("ankle", "talus"),
    "foot": ("foot",),
    "toe": ("toe", "toes", "ball"),
    "shoulder": ("shoulder", "shldr"),
    "upper_arm": ("humerus", "bicep", "biceps"),
    "arm": ("arm",),
    "lower_arm": ("elbow", "radius", "ulna"),
    "wrist": ("wrist",),
    "hand": ("hand", "palm"),
    "head": ("head", "skull"),
    "finger": ("finger", "fingers", "thumb", "index", "middle", "ring", "pinky", "little"),
    "clavicle": ("clavicle", "collar", "scapula"),
}
_PART_WORDS = {word: part for part, words in _PART_SYNONYMS.items() for word in words}
_HELPER_WORDS = frozenset(
    {"__", "twist", "roll", "helper", "hlp", "dummy", "corrective", "share", "tweak", "mch", "ik", "pole", "target"}
    | {"end", "nub", "tip", "top", "site", "effector", "socket", "prop", "heel"}
)
"""Words that mark twist, corrective, control and leaf joints."""
_NEUTRAL_WORDS = frozenset({"joint", "jnt", "bone", "bend", "base", "bind", "def"})
_VOCABULARY = sorted({*_SIDE_WORDS, *_LEVEL_WORDS, *_PART_WORDS, *_HELPER_WORDS, *_NEUTRAL_WORDS}, key=len)[::-1]
_WORD_PATTERN = "|".join(_VOCABULARY)
_FIRST_WORD = re.compile(f"(?:{_WORD_PATTERN})(?=(?:{_WORD_PATTERN}){{0,5}}$)")
"""Matches the first word of a token that consists of up to six vocabulary words."""


@dataclass(frozen=True)
class JointName:
    """The parsed name of one joint."""

    side: str | None
    """``left``, ``right`` or None."""
    part: str | None
    """A key of ``_PART_SYNONYMS``, or None if the name contains no body part."""
    is_helper: bool
    is_numbered: bool
    unknown_word_count: int


def normalize_name(name: str) -> str:
    """Return ``name`` without case, punctuation and differences of Unicode normalization."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def _split_compound(token: str) -> list[str]:
    """Split a lowercase ``token`` into vocabulary words, as in ``lupleg``. Return an unknown token unsplit."""
    if match := _FIRST_WORD.match(token):
        return [match[0], *_split_compound(token[match.end() :])]
    if match := re.search("(?<=.)(?:left|right)", token):  # A prefix without a separator: mixamorigleftarm.
        return [token[: match.start()], *_split_compound(token[match.start() :])]
    return [token] if token else []


def _tokenize_name(name: str) -> list[str]:
    """Return the lowercase words of ``name``, split at punctuation, digits and camel-case boundaries."""
    separated = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
    tokens = re.findall(r"^__|\d+|[^\W\d_]+", separated.casefold())
    return [word for token in tokens for word in _split_compound(token)]


def _parse_words(words: Sequence[str]) -> JointName:
    side_words = [word for word in words if word in _SIDE_WORDS]
    parts = [_PART_WORDS[word] for word in words if word in _PART_WORDS]
    levels = [_LEVEL_WORDS[word] for word in words if word in _LEVEL_WORDS]
    # The most specific part applies: LeftHandIndex is a finger, and leg_knee_L is a knee.
    part = max(
        parts, key=lambda part: (part in ("finger", "toe", "clavicle"), part not in ("arm", "leg")), default=None
    )
    if part in ("arm", "leg") and levels:
        part = f"{levels[0]}_{part}"
    return JointName(
        side=_SIDE_WORDS[max(side_words, key=len)] if side_words else None,
        part=part,
        is_helper=not _HELPER_WORDS.isdisjoint(words),
        is_numbered=any(word.isdigit() for word in words),
        unknown_word_count=sum(word not in _VOCABULARY and not word.isdigit() for word in words),
    )


def parse_joint_names(names: Sequence[str]) -> list[JointName]:
    """Parse the ``names`` of one skeleton. A word that occurs in over 90% of them is a rig prefix, and is ignored."""
    word_lists = [_tokenize_name(name) for name in names]
    name_counts = Counter(word for words in word_lists for word in set(words))
    minimum_count = 0.9 * sum(map(bool, names))
    prefix = Counter(word for word, count in name_counts.items() if count > minimum_count)
    return [_parse_words(list((Counter(words) - prefix).elements())) for words in word_lists]
