"""Metrics of a motion's style: foot sliding, jerk and the distance to reference motion."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from humanoid_horizon.motion.amp_features import (
    WINDOW_LENGTH,
    compute_amp_layout,
    compute_clip_features,
    select_usable_clips,
)
from humanoid_horizon.motion.clip import Clip
from humanoid_horizon.motion.soles import compute_robot_sole_corners, compute_slip

_CONTACT_HEIGHT = 0.01
"""In metres. A foot is in contact with the floor when a corner of its sole is lower than this."""
_MAX_WINDOW_COUNT = 5000
"""For each side of a comparison. Longer motion is subsampled with a constant stride."""
_STD_FLOOR = 0.03
"""Added to the standard deviation of each feature, which is zero for a constant one."""


class StyleMetrics(NamedTuple):
    """Means over all frames."""

    foot_sliding: float
    """The speed, in m/s, of the weight-bearing part of a foot that is in contact in two consecutive frames."""
    jerk: float
    """The magnitude of the third derivative of the link positions, in m/s^3."""
    distance: float
    """The RMS distance from each window of AMP features to the nearest reference window, in reference stds."""


def _compute_robot_features(clip: Clip) -> torch.Tensor:
    """Return the AMP features (T, F - 3) of ``clip`` without the object position."""
    features, object_columns = compute_clip_features(clip), compute_amp_layout(clip.robot)["object_position"]
    return torch.cat([features[:, : object_columns.start], features[:, object_columns.stop :]], dim=1)


def _sample_windows(features: Sequence[torch.Tensor]) -> tuple[torch.Tensor, torch.Tensor]:
    """Return at most about ``_MAX_WINDOW_COUNT`` windows (N, F - 3, WINDOW_LENGTH), and the clip index of each."""
    stride = 1 + sum(map(len, features)) // _MAX_WINDOW_COUNT
    windows = [frames.unfold(0, WINDOW_LENGTH, stride) for frames in features]
    return torch.cat(windows), torch.repeat_interleave(torch.tensor([len(rows) for rows in windows]))


def _find_exact_matches(windows: torch.Tensor, features: Sequence[torch.Tensor]) -> torch.Tensor:
    """Return a mask (N,) of the ``windows`` that occur in ``features`` at any offset, sampled or not."""
    keys = [window.T.numpy().tobytes() for window in windows]
    first_frames = {window[:, 0].numpy().tobytes() for window in windows}
    unmatched = set(keys)
    for frames in map(torch.Tensor.numpy, features):
        for start, frame in enumerate(frames):
            if frame.tobytes() in first_frames:
                unmatched.discard(frames[start : start + WINDOW_LENGTH].tobytes())
    return torch.tensor([key not in unmatched for key in keys])


def _compute_distance(clips: Sequence[Clip], reference: Sequence[Clip] | None) -> float:
    """Return ``StyleMetrics.distance``. It is NaN for a single clip without ``reference``."""
    if reference is None and len(clips) == 1:
        return math.nan
    features = [_compute_robot_features(clip) for clip in clips]
    reference_features = [_compute_robot_features(clip) for clip in reference] if reference else features
    windows, clip_indices = _sample_windows(features)
    reference_windows, _ = _sample_windows(reference_features)
    std, mean = torch.std_mean(reference_windows, dim=(0, 2), keepdim=True)
    queries, candidates = (((rows - mean) / (std + _STD_FLOOR)).flatten(1) for rows in (windows, reference_windows))
    # cdist computes |a|^2 + |b|^2 - 2ab, whose float32 cancellation error depends on the CPU. So it only selects the
    # nearest candidate, and the distance is computed from the difference.
    estimates = torch.cdist(queries, candidates)
    if reference is None:
        estimates.masked_fill_(clip_indices[:, None] == clip_indices, torch.inf)
    distances = (queries - candidates[estimates.argmin(dim=1)]).square().mean(dim=1).sqrt()
    if reference:
        distances[_find_exact_matches(windows, reference_features)] = 0
    return distances.mean().item()


def _compute_pooled_mean(arrays: Sequence[np.ndarray]) -> float:
    """Return the mean of all elements of the one-dimensional ``arrays``, or 0 if they are empty."""
    values = np.concatenate(arrays)
    return float(values.sum() / max(values.size, 1))


def measure_style(clips: Sequence[Clip], reference: Sequence[Clip] | None = None) -> StyleMetrics:
    """Return the metrics of ``clips``. Without ``reference``, each clip's distance is measured to the other clips."""
    clips = select_usable_clips(clips)
    sliding_speeds, jerks = [], []
    for clip in clips:
        link_pos, link_quat = clip.compute_link_poses()
        corners = compute_robot_sole_corners(link_pos, link_quat, clip.robot)
        in_contact = corners[..., 2].min(axis=2) < _CONTACT_HEIGHT
        slip_distances = np.linalg.norm(compute_slip(corners), axis=2)[1:]
        sliding_speeds.append(slip_distances[in_contact[1:] & in_contact[:-1]] * clip.fps)
        jerks.append(np.linalg.norm(np.diff(link_pos, 3, axis=0), axis=2).ravel() * clip.fps**3)
    return StyleMetrics(
        foot_sliding=_compute_pooled_mean(sliding_speeds),
        jerk=_compute_pooled_mean(jerks),
        distance=_compute_distance(clips, reference and select_usable_clips(reference)),
    )
