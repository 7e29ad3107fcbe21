"""Writing a replay as an MP4 video, a GIF or a filmstrip."""

import errno
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import imageio_ffmpeg
import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter1d
from tqdm import tqdm

from humanoid_horizon.drawing.camera import Camera
from humanoid_horizon.drawing.filmstrip import FRAME_SIZE, sample_evenly, tile_images
from humanoid_horizon.drawing.framing import make_follow_camera
from humanoid_horizon.drawing.offscreen import draw_caption, render_shapes
from humanoid_horizon.drawing.playback import Replay, ViewOptions

GIF_FRAME_MS = 80
"""A GIF's frame duration is a multiple of 10 ms, so it cannot represent 30 or 15 frames per second."""
_GIF_COLOR_COUNT = 127
_GIF_PALETTE_FRAME_COUNT = 8
_FILMSTRIP_FRAME_COUNT = 12
_FOLLOW_SMOOTHING_HZ = 3
"""The reciprocal of the standard deviation, in seconds, of the filter on the follow camera's target."""


def _render_frame(replay: Replay, frame: int, camera: Camera, size: tuple[int, int], caption: str) -> Image.Image:
    """Render ``frame`` with ``caption``, and below it the labels of all failures up to that frame."""
    failure_labels = [event.label for event in replay.events if event.is_failure and event.frame <= frame]
    image = render_shapes(replay.build_visible_shapes(frame, camera), camera, size, replay.scene.room.size)
    return draw_caption(image, "\n".join([caption, *failure_labels]))


def _render_video_frames(replay: Replay, options: ViewOptions, frames: np.ndarray) -> Iterator[Image.Image]:
    """Render ``frames`` in parallel, and yield the images in order."""
    overview = replay.plan_overview(options.azimuth, options.size[0] / options.size[1])
    root_xy = gaussian_filter1d(replay.positions[:, 0, :2], replay.fps / _FOLLOW_SMOOTHING_HZ, axis=0, mode="nearest")
    speed_label = "" if options.speed == 1 else f"  ({options.speed:g}x)"

    def render_video_frame(frame: int) -> Image.Image:
        camera = overview
        if options.follow:
            camera = make_follow_camera(root_xy[frame], replay.robot.height, overview.azimuth)
        caption = " ".join(replay.captions[replay.stage[frame]].split()) + speed_label
        return _render_frame(replay, frame, camera, options.size, caption)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        yield from tqdm(
            pool.map(render_video_frame, frames), total=len(frames), unit="frame", leave=False, disable=None
        )


def _resample_frames(replay: Replay, options: ViewOptions, output_fps: float) -> np.ndarray:
    """Return the index of the recorded frame for each output frame. The last of ``options.frames`` is included."""
    count = max(1, round(len(options.frames) / replay.fps / options.speed * output_fps))
    return np.linspace(options.frames[-1], options.frames[0], count).round().astype(int)[::-1]


def write_mp4(replay: Replay, options: ViewOptions, path: Path) -> None:
    """Write an H.264 video at the recording's frame rate."""
    writer = imageio_ffmpeg.write_frames(str(path), options.size, fps=replay.fps, quality=7, macro_block_size=2)
    try:
        with closing(writer):
            writer.send(None)
            for image in _render_video_frames(replay, options, _resample_frames(replay, options, replay.fps)):
                writer.send(image.tobytes())
        # imageio-ffmpeg ignores ffmpeg's exit status. A truncated file lacks its index, so reading it back fails.
        imageio_ffmpeg.count_frames_and_secs(path)
    except (OSError, RuntimeError) as error:
        raise OSError(errno.EIO, "ffmpeg did not write a complete video; the disk may be full", str(path)) from error


def write_gif(replay: Replay, options: ViewOptions, path: Path) -> None:
    """Write a looping GIF. With one palette and no dithering, static pixels are identical and are stored only once."""
    frames = _resample_frames(replay, options, 1000 / GIF_FRAME_MS)
    palette_frames = frames[sample_evenly(len(frames), _GIF_PALETTE_FRAME_COUNT)]
    palette_source = tile_images(list(_render_video_frames(replay, options, palette_frames)))
    palette = palette_source.quantize(_GIF_COLOR_COUNT, Image.Quantize.MAXCOVERAGE, kmeans=1)
    first_image, *other_images = (
        image.quantize(palette=palette, dither=Image.Dither.NONE)
        for image in _render_video_frames(replay, options, frames)
    )
    first_image.save(path, save_all=True, append_images=other_images, duration=GIF_FRAME_MS, loop=0, optimize=True)


def write_filmstrip(replay: Replay, options: ViewOptions, path: Path) -> None:
    """Write one image with close-ups of evenly spaced frames."""
    frames = options.frames[0] + sample_evenly(len(options.frames), _FILMSTRIP_FRAME_COUNT)
    images = [
        _render_frame(replay, frame, camera, FRAME_SIZE, f"{frame}, stage {replay.stage[frame] + 1}")
        for frame, camera in zip(frames, replay.plan_close_ups(frames, options.azimuth), strict=True)
    ]
    tile_images(images).save(path)
