"""Each formatting variant of a BVH file imports like the canonical text, or is rejected with its cause."""

import json
import re

import numpy as np
import pytest

from humanoid_horizon.errors import InputError
from humanoid_horizon.motion.file_limits import MAX_BYTES
from humanoid_horizon.motion.retargeting.importer import ImportOptions, import_motion
from humanoid_horizon.motion.retargeting.joint_mapping import read_mapping

from .synthetic_motion import SKELETONS, format_bvh, make_walk

CANONICAL = format_bvh(make_walk(seconds=1), **SKELETONS["lafan1"])
LAST_ROW = CANONICAL.splitlines()[-1]
PARTS = {"UpLeg": "hip", "Leg": "knee", "Foot": "ankle", "Arm": "shoulder", "ForeArm": "elbow", "Hand": "wrist"}


@pytest.fixture
def import_angles(tmp_path):
    """A function that imports BVH text and returns the joint angles."""

    def import_text(text, mapping=None, encoding="utf-8"):
        path = tmp_path / "Café walk 1.BVH"
        path.write_bytes(text.encode(encoding))
        return import_motion(path, ImportOptions(mapping or {})).clip.joint_pos

    return import_text


def rename_joints(names, format_side):
    """Return ``CANONICAL`` with each limb joint named ``format_side(side)`` followed by its entry in ``names``."""
    text = CANONICAL.replace("Shoulder", "Collar")
    new_names = dict(zip(PARTS, names, strict=True))
    return re.sub(
        rf"(Left|Right)({'|'.join(PARTS)})\b", lambda match: format_side(match[1]) + new_names[match[2]], text
    )


EQUIVALENT_TEXTS = {
    "byte-order mark": "\ufeff" + CANONICAL,
    "crlf": CANONICAL.replace("\n", "\r\n"),
    "cr": CANONICAL.replace("\n", "\r"),
    "tabs": CANONICAL.replace(" ", "\t"),
    "lower case": CANONICAL.lower(),
    "upper case": CANONICAL.upper(),
    "blank lines and trailing spaces": "\n" + CANONICAL.replace("\n", " \n\n"),
    "no last newline": CANONICAL.rstrip(),
    "braces after names": re.sub(r"\s+\{", "{", CANONICAL),
    "integers": CANONICAL.replace("0.000000", "0"),
    "no space after colons": CANONICAL.replace(": ", ":"),
    "spaces around colons": CANONICAL.replace(": ", " : "),
    "prefix": re.sub("(JOINT|ROOT) ", r"\1 Renée 1:", CANONICAL),
    "biovision names": rename_joints(map(str.title, PARTS.values()), str),
    "daz names": rename_joints(["Thigh", "Shin", "Foot", "Shldr", "ForeArm", "Hand"], lambda side: side[0].lower()),
}
INVALID_TEXTS = {
    "is empty": "",
    "expected HIERARCHY": "time,x,y\n0,1,2\n",
    "truncated: it ends before the frame data": CANONICAL[:700],
    "truncated: it has 30 of the 31 frames": CANONICAL[:-200],
    "truncated: it has 0 of the 31 frames": CANONICAL[: CANONICAL.index("0.033333") + 9],
    "more than the 31 frames": CANONICAL + LAST_ROW,
    r"line \d+: has 76 values, for 75 channels": CANONICAL.replace(LAST_ROW, LAST_ROW + " 1"),
    r"line \d+: expected a number.*'nan'": CANONICAL.replace(LAST_ROW, "nan " + LAST_ROW.split(" ", 1)[1]),
    r"line 4: expected a number.*'0,0": CANONICAL.replace(".", ","),
    "line 4: expected OFFSET .* found 'OFSET'": CANONICAL.replace("OFFSET", "OFSET"),
    "found 'Wrotation'": CANONICAL.replace("Zrotation", "Wrotation"),
    "frame time must be positive": CANONICAL.replace("0.033333", "0"),
    "frames per second": CANONICAL.replace("0.033333", "30"),
    "at least 2": CANONICAL.replace("Frames: 31", "Frames: 1"),
    "the limits are": CANONICAL.replace("Frames: 31", "Frames: 999999999999"),
    "more than 1000 joints": "HIERARCHY ROOT a {" + " JOINT b {" * 2000,
    "second skeleton": CANONICAL.replace("MOTION", "ROOT Other {"),
    "unknown skeleton: found no joint for left_knee.*--mapping.*LeftWade": CANONICAL.replace("LeftLeg", "LeftWade"),
    "left and right are swapped": re.sub(
        "Left|Right", lambda side: "Left" if side[0] == "Right" else "Right", CANONICAL
    ),
    "legs have no length": re.sub("OFFSET.*", "OFFSET 0 0 0", CANONICAL),
    "left_elbow .LeftForeArm. and left_wrist .LeftHand. have the same position": re.sub(
        r"(LeftHand\s+\{\s+OFFSET).*", r"\1 0 0 0", CANONICAL
    ),
}


@pytest.mark.parametrize("variant", EQUIVALENT_TEXTS)
def test_formatting_does_not_change_the_clip(import_angles, variant):
    assert EQUIVALENT_TEXTS[variant] != CANONICAL
    assert np.array_equal(import_angles(EQUIVALENT_TEXTS[variant]), import_angles(CANONICAL))


@pytest.mark.parametrize("cause", INVALID_TEXTS)
def test_invalid_text_is_rejected_with_the_cause(import_angles, cause):
    with pytest.raises(InputError, match=f"Café walk 1.BVH.*{cause}"):
        import_angles(INVALID_TEXTS[cause])


def test_truncation_anywhere_before_the_last_number_is_reported(import_angles):
    for length in np.random.default_rng(0).integers(1, CANONICAL.rindex(" "), 150):
        with pytest.raises(InputError, match="truncated"):
            import_angles(CANONICAL[: int(length**2 / len(CANONICAL)) + 1])


def test_utf16_is_rejected_with_the_expected_encoding(import_angles):
    with pytest.raises(InputError, match="UTF-8"):
        import_angles(CANONICAL, encoding="utf-16")


def test_oversized_file_is_rejected_before_reading(tmp_path):
    with (tmp_path / "huge.bvh").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(InputError, match="the limit is 2 GB"):
        import_motion(tmp_path / "huge.bvh")


def test_mapping_resolves_unknown_joint_names(import_angles, tmp_path):
    names = ["Oberschenkel", "Wade", "Fuß", "Oberarm", "Unterarm", "Handgelenk"]
    text = rename_joints(names, lambda side: f"Bip01 {side[0]} ")
    pairs = zip(PARTS.values(), names, strict=True)
    mapping = {f"{side}_{part}": f"Bip01 {side[0]} {name}" for part, name in pairs for side in ("left", "right")}
    (tmp_path / "map.json").write_text(json.dumps(mapping, ensure_ascii=False), encoding="utf-8-sig")
    assert np.array_equal(import_angles(text, read_mapping(tmp_path / "map.json")), import_angles(CANONICAL))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"left_nee": "LeftLeg"}', "unknown key 'left_nee'"),
        ('{"left_knee": "LeftKalf"}', "no joint 'LeftKalf'"),
        ('{"left_knee": "Spine"}', "left_knee .Spine. is not a descendant of left_hip"),
        ('{"left_knee": "LeftFoot"}', "LeftFoot has two roles, left_knee and left_ankle"),
        ('{"left_knee": 3}', "expected a joint name"),
        ("left_knee: LeftLeg", "is not JSON"),
    ],
)
def test_invalid_mapping_is_rejected_with_the_cause(import_angles, tmp_path, text, cause):
    (tmp_path / "map.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        import_angles(CANONICAL, read_mapping(tmp_path / "map.json"))
