"""Import of motion files into an output directory, and the report of ``motion import``."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from humanoid_horizon.motion.clip import Clip, save_clip
from humanoid_horizon.motion.filters import find_true_spans
from humanoid_horizon.motion.retargeting.importer import ImportOptions, import_motion
from humanoid_horizon.motion.retargeting.outputs import check_replaceable, save_filmstrip
from humanoid_horizon.motion.retargeting.retarget import RetargetingError

WARNING_DISTANCE = 0.05
"""In metres. The report warns of a larger mean error of the hands or the feet."""

type FilmstripRenderer = Callable[[Clip, int], Image.Image]
"""Draws a clip, with its frames numbered from the second argument."""


@dataclass(frozen=True)
class FileReport:
    """The report on one imported file. See ``ImportResult`` for its fields."""

    name: str
    frame_count: int
    error: RetargetingError | None
    held_spans: list[slice]
    first_frame: int
    dropped_frame_count: int

    def __str__(self) -> str:
        spans = [f"{self.first_frame + span.start}-{self.first_frame + span.stop - 1}" for span in self.held_spans]
        line = f"{self.name}: {self.frame_count} frames, {self.error or 'already a clip'}, "
        line += f"object held {','.join(spans)}" if spans else "no object"
        if self.dropped_frame_count:
            line += f", {self.dropped_frame_count} source frame(s) of a leading calibration pose dropped"
        if self.error and max(self.error.hands, self.error.feet) > WARNING_DISTANCE:
            line += f" (warning: over {WARNING_DISTANCE * 100:g} cm from the source; check the filmstrip)"
        return line


def import_file(
    source_path: Path, clip_path: Path, options: ImportOptions, draw_filmstrip: FilmstripRenderer | None
) -> FileReport:
    """Write the clip of ``source_path`` to ``clip_path`` and, with ``draw_filmstrip``, a ``.png`` of the same name."""
    clip, error, first_frame, dropped_frame_count = import_motion(source_path, options)
    filmstrip = draw_filmstrip(clip, first_frame) if draw_filmstrip else None
    # A file may have been created since the outputs were planned.
    check_replaceable(clip_path, with_filmstrip=filmstrip is not None)
    clip_path.parent.mkdir(parents=True, exist_ok=True)
    if filmstrip is not None:
        save_filmstrip(filmstrip, clip_path.with_suffix(".png"))
    save_clip(clip, clip_path, is_import=True)
    held_spans = find_true_spans(clip.object_held)
    return FileReport(source_path.stem, clip.frame_count, error, held_spans, first_frame, dropped_frame_count)


def format_totals(reports: Sequence[FileReport]) -> str:
    """Return the number of retargeted frames and their mean errors, or an empty string if there are none."""
    retargeted = [(astuple(report.error), report.frame_count) for report in reports if report.error]
    if not retargeted:
        return ""
    errors, frame_counts = zip(*retargeted, strict=True)
    return f"{sum(frame_counts)} frames, {RetargetingError(*np.average(errors, axis=0, weights=frame_counts))}"
