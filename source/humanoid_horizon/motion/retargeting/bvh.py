"""A parser of BVH files."""

import itertools
import math
import re
import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from humanoid_horizon.errors import InputError
from humanoid_horizon.motion.file_limits import MAX_JOINTS, check_file_size, check_motion_length
from humanoid_horizon.utils.git_lfs import reject_lfs_pointer

CHANNELS = tuple(axis + kind for kind in ("position", "rotation") for axis in "xyz")
_TOKEN_PATTERN = re.compile(r"[{}]|:|[^\s{}:]+(?::[^\W\d][^\s{}:]*)*")
"""A brace, a colon, or a word, which may have namespaces as in ``mixamorig:Hips``."""
_MAX_NAME_TOKENS = 15
_FPS_ROUNDING_TOLERANCE = 5e-4
"""Relative. Files round a frame time of 1/120 to 0.008333."""


@dataclass
class Node:
    """A joint, or an end site, whose name is empty."""

    name: str
    parent: int
    """The parent's index, or -1 for the root."""
    offset: tuple[float, ...] = (0.0, 0.0, 0.0)
    columns: dict[str, int] = field(default_factory=dict)
    """The column of ``Bvh.values`` for each of its channels, in the file's order."""


@dataclass(frozen=True)
class Bvh:
    """A skeleton and its motion, in the file's own units and axes."""

    path: Path
    nodes: list[Node]
    """Each parent precedes its children."""
    fps: float
    values: np.ndarray
    """(T, channel count)."""

    def get_path_to_root(self, index: int) -> list[int]:
        """Return the node ``index`` followed by the indices of its ancestors."""
        indices = [index]
        while (parent := self.nodes[indices[-1]].parent) >= 0:
            indices.append(parent)
        return indices

    def compute_world_poses(self, indices: Collection[int]) -> dict[int, tuple[np.ndarray, Rotation]]:
        """Return the positions (T, 3) and orientations of the nodes ``indices``.

        A position channel replaces the corresponding component of the node's offset.
        """
        frame_count = len(self.values)
        poses = {-1: (np.zeros((frame_count, 3)), Rotation.identity(frame_count))}
        for index in sorted({ancestor for leaf in indices for ancestor in self.get_path_to_root(leaf)}):
            node = self.nodes[index]
            parent_pos, parent_rotation = poses[node.parent]
            offset, rotation = np.tile(node.offset, (frame_count, 1)), parent_rotation
            for channel, column in node.columns.items():
                axis, values = "xyz".index(channel[0]), self.values[:, column]
                if channel.endswith("position"):
                    offset[:, axis] = values
                else:
                    rotation = rotation * Rotation.from_rotvec(np.outer(values, np.eye(3)[axis]), degrees=True)
            poses[index] = (parent_pos + parent_rotation.apply(offset), rotation)
        return {index: poses[index] for index in indices}


class _HeaderTokenizer:
    """A reader of the tokens that precede a file's frame data."""

    def __init__(self, path: Path, lines: Iterator[str]) -> None:
        self.path, self.line_number = path, 0
        self._tokens = self._generate_tokens(lines)

    def _generate_tokens(self, lines: Iterator[str]) -> Iterator[str]:
        for line in lines:
            self.line_number += 1
            yield from (match[0] for match in _TOKEN_PATTERN.finditer(line))

    def make_error(self, cause: str) -> InputError:
        """Return an error that names the file, the current line and ``cause``."""
        return InputError(f"{self.path}, line {self.line_number}: {cause}")

    def read_token(self) -> str:
        if (token := next(self._tokens, None)) is None:
            cause = "is truncated: it ends before the frame data" if self.line_number else "is empty"
            raise InputError(f"{self.path}: {cause}")
        return token

    def read_keyword(self, *expected: str) -> str:
        """Return the next token in lower case. It must be one of ``expected``, in any case."""
        if (token := self.read_token()).lower() not in map(str.lower, expected):
            self.read_token()  # A file that ends within a keyword is reported as truncated.
            raise self.make_error(f"expected {' or '.join(expected)} in a BVH file, found {token[:40]!r}")
        return token.lower()

    def read_number(self) -> float:
        if not _is_finite_number(token := self.read_token()):
            raise self.make_error(_describe_invalid_number(token))
        return float(token)

    def read_name(self) -> str:
        """Return the tokens before the next opening brace, joined by spaces."""
        tokens = list(itertools.islice(iter(self.read_token, "{"), _MAX_NAME_TOKENS + 1))
        if len(tokens) > _MAX_NAME_TOKENS or "OFFSET" in tokens:
            raise self.make_error(f"expected {{ after the name {tokens[0][:40]!r}")
        return " ".join(tokens)

    def read_field(self, *keywords: str) -> float:
        """Return the number that follows ``keywords`` and a colon, as in ``Frame Time: 0.1``."""
        for keyword in (*keywords, ":"):
            self.read_keyword(keyword)
        return self.read_number()


def _is_finite_number(token: str) -> bool:
    try:
        return math.isfinite(float(token))
    except ValueError:
        return False


def _describe_invalid_number(token: str) -> str:
    return f"expected a number such as 1.5, found {token[:40]!r}"


def _read_skeleton(header: _HeaderTokenizer) -> list[Node]:
    header.read_keyword("HIERARCHY")
    header.read_keyword("ROOT")
    nodes, current_index, columns = [Node(header.read_name(), -1)], 0, itertools.count()
    while current_index >= 0:
        node = nodes[current_index]
        match header.read_keyword("OFFSET", "CHANNELS", "JOINT", "End", "}"):
            case "offset":
                node.offset = (header.read_number(), header.read_number(), header.read_number())
            case "channels":
                for _ in range(int(header.read_number())):
                    if (channel := header.read_keyword(*map(str.capitalize, CHANNELS))) in node.columns:
                        raise header.make_error(f"{node.name} has the channel {channel.capitalize()} twice")
                    node.columns[channel] = next(columns)
            case "}":
                current_index = node.parent
            case kind:
                name = header.read_name()
                nodes.append(Node(name if kind == "joint" else "", current_index))
                current_index = len(nodes) - 1
                if len(nodes) > MAX_JOINTS:
                    raise header.make_error(f"the skeleton has more than {MAX_JOINTS} joints and end sites, the limit")
    if header.read_keyword("MOTION", "ROOT") == "root":
        raise header.make_error("the file has a second skeleton. Export each skeleton to a separate file")
    return nodes


def _diagnose_frame_data(path: Path, header_line_count: int, frame_count: int, channel_count: int) -> InputError:
    """Return the error for frame data that is not ``frame_count`` rows of ``channel_count`` finite numbers."""
    valid_row_count = 0
    with path.open(encoding="utf-8-sig") as file:
        lines = itertools.islice(enumerate(file, 1), header_line_count, None)
        rows = ((line_number, line.split()) for line_number, line in lines if line.strip())
        for (line_number, tokens), (_, next_tokens) in itertools.pairwise(itertools.chain(rows, [(0, [])])):
            if len(tokens) < channel_count and not next_tokens:
                break
            if len(tokens) != channel_count:
                return InputError(f"{path}, line {line_number}: has {len(tokens)} values, for {channel_count} channels")
            if invalid_tokens := [token for token in tokens if not _is_finite_number(token)]:
                return InputError(f"{path}, line {line_number}: {_describe_invalid_number(invalid_tokens[0])}")
            valid_row_count += 1
    expected = f"the {frame_count} frames that its header states"
    if valid_row_count < frame_count:
        return InputError(f"{path}: is truncated: it has {valid_row_count} of {expected}")
    return InputError(f"{path}: has more than {expected}. Correct the line `Frames:`")


def read_bvh(path: Path) -> Bvh:
    """Read the BVH file at ``path``, in time and memory linear in its size. Raise ``InputError`` if it is invalid."""
    reject_lfs_pointer(path)
    check_file_size(path)
    try:
        with path.open(encoding="utf-8-sig") as file:
            header = _HeaderTokenizer(path, file)
            nodes = _read_skeleton(header)
            frame_count, frame_time = int(header.read_field("Frames")), header.read_field("Frame", "Time")
            if frame_time <= 0:
                raise header.make_error(f"the frame time must be positive, not {frame_time:g}")
            fps = 1 / frame_time
            if abs(fps - round(fps)) < _FPS_ROUNDING_TOLERANCE * fps:
                fps = round(fps)
            check_motion_length(path, frame_count, fps)
            expected_shape = (frame_count, sum(len(node.columns) for node in nodes))
            try:
                with warnings.catch_warnings(action="ignore"):  # NumPy warns of blank lines and of empty input.
                    values = np.loadtxt(file, dtype=np.float32, comments=None, ndmin=2, max_rows=frame_count + 1)
            except ValueError:
                values = np.empty(0, np.float32)
        if values.shape != expected_shape or not np.isfinite(values).all():
            raise _diagnose_frame_data(path, header.line_number, *expected_shape)
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: is not UTF-8 text. Export it as BVH, or save it again as UTF-8") from error
    return Bvh(path, nodes, fps, values)
