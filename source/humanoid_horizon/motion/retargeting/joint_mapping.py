"""Matching the joints of a BVH skeleton to the roles that retargeting requires."""

import itertools
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from humanoid_horizon.errors import InputError
from humanoid_horizon.motion.retargeting.bvh import Bvh
from humanoid_horizon.motion.retargeting.joint_names import JointName, normalize_name, parse_joint_names
from humanoid_horizon.motion.retargeting.segments import SIDES

LEG_JOINTS, ARM_JOINTS = ("hip", "knee", "ankle"), ("shoulder", "elbow", "wrist")
REQUIRED_ROLES = tuple(f"{side}_{part}" for side in SIDES for part in LEG_JOINTS + ARM_JOINTS)
ROLES = (*REQUIRED_ROLES, "right_toe", "left_toe", "head")
"""The keys of a mapping file."""

_PART_COSTS = {
    "hip": {"upper_leg": 0.0, "leg": 0.6, "hip": 1.0},
    "knee": {"lower_leg": 0.0, "leg": 0.5},
    "ankle": {"ankle": 0.0, "foot": 1.0},
    "toe": {"toe": 0.0, "foot": 1.0},
    "shoulder": {"upper_arm": 0.0, "arm": 0.5, "shoulder": 1.75},
    "elbow": {"lower_arm": 0.0, "arm": 1.5},
    "wrist": {"wrist": 0.0, "hand": 1.0},
    "head": {"head": 0.0},
}
"""For each role, the cost of each body part that can denote it. Ambiguous words cost more: ``Shoulder`` is the clavicle
if the limb also has an ``Arm``, and ``Foot`` is the toe if it also has an ``Ankle``."""
_SEGMENT_RATIOS = {LEG_JOINTS: 1.0, ARM_JOINTS: 1.15}
"""The typical length of a human limb's upper segment, divided by that of its lower segment."""
_MIN_SEGMENT_RATIO = 0.5
"""A shorter upper segment with an ambiguous name is a clavicle or a pelvis bone."""
_MAX_RATIO_COST = 2.5
_DEPTH_COST = 0.1
"""For each ancestor of a toe or head candidate, so that the joint nearest the root is preferred."""
_MAX_CANDIDATES = 8

type Candidates = dict[int, float]
"""The cost of each node that can have a role, by node index."""


def read_mapping(path: Path) -> dict[str, str]:
    """Read a JSON object that maps some of ``ROLES`` to joint names."""

    def build_object(pairs: list[tuple[str, object]]) -> dict[str, object]:
        result: dict[str, object] = {}
        for key, value in pairs:
            if result.setdefault(key, value) != value:
                raise InputError(f"{path}: key {key!r} has two values, {result[key]!r} and {value!r}")
        return result

    try:
        mapping = json.loads(path.read_text(encoding="utf-8-sig"), object_pairs_hook=build_object)
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: is not JSON in UTF-8: {error}") from error
    if not isinstance(mapping, dict):
        raise InputError(
            f'{path}: must be an object with a joint name for each key, as in {{"left_knee": "Bip01 L Calf"}}'
        )
    if unknown := [key for key in mapping if key not in ROLES]:
        raise InputError(f"{path}: unknown key {unknown[0]!r}. The keys are {', '.join(ROLES)}")
    for key, name in mapping.items():
        if not isinstance(name, str):
            raise InputError(f"{path}: expected a joint name for {key}, not {json.dumps(name)}")
    return mapping


def describe_joint(bvh: Bvh, nodes: Mapping[str, int], role: str) -> str:
    """Return ``role`` and the name of its joint, for an error message."""
    return f"{role} ({bvh.nodes[nodes[role]].name or 'End Site'})"


def _format_joint_list(bvh: Bvh) -> str:
    return f"Its joints are {', '.join(node.name for node in bvh.nodes if node.name)}"


def _compute_name_cost(bvh: Bvh, names: Sequence[JointName], index: int) -> float:
    """Return a cost that grows with the evidence that node ``index`` only accompanies the anatomical joint."""
    node, name = bvh.nodes[index], names[index]
    parent = names[node.parent] if node.parent >= 0 else None
    is_subdivision = name.is_numbered and parent is not None and parent.part == name.part and not parent.is_helper
    is_static = not any(channel.endswith("rotation") for channel in node.columns)
    return (
        4.0 * name.is_helper
        + 1.5 * name.unknown_word_count
        + 1.0 * is_subdivision  # thigh.L.001
        + 0.5 * is_static
        + 0.25 * name.is_numbered
        + 0.001 * len(node.name)
    )


def _find_candidates(bvh: Bvh, names: Sequence[JointName], role: str) -> Candidates:
    """Return the non-helper joints whose side and body part can denote ``role``."""
    side, _, part = role.rpartition("_")
    return {
        index: _PART_COSTS[part][name.part] + _compute_name_cost(bvh, names, index)
        for index, name in enumerate(names)
        if name.part in _PART_COSTS[part] and (name.side or "") == side and not name.is_helper
    }


def _find_mapped_candidates(bvh: Bvh, names: Sequence[JointName], role: str, mapped_name: str) -> Candidates:
    """Return the joints named exactly ``mapped_name``, else those that differ in case, punctuation or prefix."""
    key, keys = normalize_name(mapped_name), [normalize_name(node.name) for node in bvh.nodes]
    suffix_matches = [index for index, other in enumerate(keys) if key and other.endswith(key)]
    indices = (
        [index for index, node in enumerate(bvh.nodes) if node.name and node.name == mapped_name]
        or [index for index in suffix_matches if keys[index] == key]
        or [index for index in suffix_matches if role.startswith(names[index].side or "")]
    )
    if not indices:
        raise InputError(
            f"{bvh.path}: has no joint {mapped_name!r}, which the mapping names for {role}. {_format_joint_list(bvh)}"
        )
    return {index: _compute_name_cost(bvh, names, index) for index in indices}


def _compute_path_lengths(bvh: Bvh, index: int) -> dict[int, float]:
    """Return the sum of the bone lengths from node ``index`` to each of its ancestors, in the first frame."""
    path = bvh.get_path_to_root(index)
    poses = replace(bvh, values=bvh.values[:1]).compute_world_poses(path)
    bones = np.diff([poses[node][0][0] for node in path], axis=0)
    return dict(zip(path[1:], np.linalg.norm(bones, axis=1).cumsum().tolist(), strict=True))


def _select_chain(
    bvh: Bvh, names: Sequence[JointName], candidates: Sequence[Candidates], expected_ratio: float
) -> tuple[int, ...] | None:
    """Return the lowest-cost (upper, middle, end) nodes of a limb, each an ancestor of the next, or None."""
    uppers, middles, ends = (sorted(costs, key=costs.__getitem__)[:_MAX_CANDIDATES] for costs in candidates)
    chain_costs = {}
    for end in ends:
        lengths = _compute_path_lengths(bvh, end)
        for upper, middle in itertools.product(uppers, middles):
            if upper < middle and upper in lengths and middle in lengths:
                ratio = (lengths[upper] - lengths[middle] + 1e-9) / (lengths[middle] + 1e-9)
                is_ambiguous = (names[upper].part, names[middle].part) in (("shoulder", "arm"), ("hip", "leg"))
                if is_ambiguous and ratio < _MIN_SEGMENT_RATIO:
                    continue
                chain = (upper, middle, end)
                name_cost = sum(costs[node] for costs, node in zip(candidates, chain, strict=True))
                chain_costs[chain] = name_cost + min(2 * abs(math.log(ratio / expected_ratio)), _MAX_RATIO_COST)
    return min(chain_costs, key=chain_costs.__getitem__, default=None)


def _assign_roles_greedily(candidates: Mapping[str, Candidates], mapping: Mapping[str, str]) -> dict[str, int]:
    """Match the roles of a limb that has no valid chain by name only, so that validation can report the cause."""
    nodes: dict[str, int] = {}
    assignments = sorted((cost, role, node) for role, costs in candidates.items() for node, cost in costs.items())
    for _, role, node in assignments:
        if role in mapping or all(other != node or other_role in mapping for other_role, other in nodes.items()):
            nodes.setdefault(role, node)
    return nodes


def _validate_limbs(bvh: Bvh, nodes: Mapping[str, int]) -> None:
    """Raise ``InputError`` unless ``nodes`` has four limbs of three distinct joints, each an ancestor of the next."""
    if missing := [role for role in REQUIRED_ROLES if role not in nodes]:
        raise InputError(
            f"{bvh.path}: unknown skeleton: found no joint for {', '.join(missing)}. Name them in a JSON file, as in"
            f' {{"{missing[0]}": "JOINT"}}, and pass it to `motion import --mapping`. {_format_joint_list(bvh)}'
        )
    for first, second in itertools.combinations(REQUIRED_ROLES, 2):
        if nodes[first] == nodes[second]:
            raise InputError(
                f"{bvh.path}: the joint {bvh.nodes[nodes[first]].name} has two roles, {first} and {second}. Correct"
                f" them with `motion import --mapping`. {_format_joint_list(bvh)}"
            )
    for side, parts in itertools.product(SIDES, [*itertools.pairwise(LEG_JOINTS), *itertools.pairwise(ARM_JOINTS)]):
        upper, lower = (f"{side}_{part}" for part in parts)
        if nodes[upper] not in bvh.get_path_to_root(nodes[lower]):
            raise InputError(
                f"{bvh.path}: {describe_joint(bvh, nodes, lower)} is not a descendant of"
                f" {describe_joint(bvh, nodes, upper)}. Correct them with `motion import --mapping`"
            )


def _select_descendant(bvh: Bvh, candidates: Candidates, ancestor: int, default: int) -> int:
    """Return the lowest-cost of ``candidates`` below ``ancestor``, or ``default`` if there is none."""
    costs = {}
    for node, name_cost in candidates.items():
        path = bvh.get_path_to_root(node)
        if ancestor in path[1:]:
            costs[node] = name_cost + _DEPTH_COST * len(path)
    return min(costs, key=costs.__getitem__, default=default)


def _find_common_ancestor(bvh: Bvh, first: int, second: int) -> int:
    return max(set(bvh.get_path_to_root(first)) & set(bvh.get_path_to_root(second)))


def match_joints(bvh: Bvh, mapping: Mapping[str, str]) -> dict[str, int]:
    """Return the node index for each of ``ROLES``, and for ``pelvis`` and ``chest``, where the limbs branch off."""
    names = parse_joint_names([node.name for node in bvh.nodes])
    candidates = {role: _find_candidates(bvh, names, role) for role in ROLES}
    candidates |= {role: _find_mapped_candidates(bvh, names, role, name) for role, name in mapping.items()}
    nodes = {role: min(candidates[role], key=candidates[role].__getitem__) for role in mapping}
    for side, limb in itertools.product(SIDES, (LEG_JOINTS, ARM_JOINTS)):
        limb_candidates = {f"{side}_{part}": candidates[f"{side}_{part}"] for part in limb}
        chain = _select_chain(bvh, names, list(limb_candidates.values()), _SEGMENT_RATIOS[limb])
        nodes.update(
            zip(limb_candidates, chain, strict=True) if chain else _assign_roles_greedily(limb_candidates, mapping)
        )
    _validate_limbs(bvh, nodes)
    for side in SIDES:
        ankle = nodes[f"{side}_ankle"]
        children = [index for index, node in enumerate(bvh.nodes) if node.parent == ankle]
        child = min(children, key=lambda index: (names[index].part != "toe", names[index].is_helper), default=ankle)
        nodes.setdefault(f"{side}_toe", _select_descendant(bvh, candidates[f"{side}_toe"], ankle, child))
    nodes["pelvis"] = _find_common_ancestor(bvh, nodes["right_hip"], nodes["left_hip"])
    nodes["chest"] = _find_common_ancestor(bvh, nodes["right_shoulder"], nodes["left_shoulder"])
    nodes.setdefault("head", _select_descendant(bvh, candidates["head"], 0, nodes["chest"]))
    return nodes
