"""The state and the actions of the Isaac Sim panel. This module does not import Kit; ``exts/`` has the widgets."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from humanoid_horizon.drawing.playback import ViewOptions, open_replay
from humanoid_horizon.drawing.usd_export import write_usd
from humanoid_horizon.errors import USER_ERRORS
from humanoid_horizon.evaluation.recording_directory import EpisodeEntry, group_by_status, list_episodes


class EpisodeInspector:
    """Lists the episodes in a directory, and passes the selected one to ``open_stage`` as the path of a USD file."""

    def __init__(self, open_stage: Callable[[str], object]) -> None:
        self.message = "Enter a directory written by humanoid-horizon evaluate --record."
        """The result of the last action, or its error."""
        self.entries_by_status: dict[str, list[EpisodeEntry]] = {}
        self.event_times: dict[str, float] = {}
        """The time in seconds of each timeline event of the loaded episode, by label."""
        self._open_stage = open_stage
        self._usd_directory = tempfile.TemporaryDirectory(prefix="humanoid-horizon-")

    def list_directory(self, directory: str) -> None:
        """Set ``entries_by_status`` to the episodes in ``directory``."""
        try:
            entries = list_episodes(Path(directory.strip()).expanduser())
        except USER_ERRORS as error:
            self.entries_by_status, self.message = {}, str(error)
            return
        self.entries_by_status, self.message = group_by_status(entries), f"{len(entries)} episodes, failures first."

    def load_episode(self, entry: EpisodeEntry) -> None:
        """Export the episode of ``entry`` to USD, open it, and set ``event_times``."""
        try:
            replay = open_replay(entry.path)
            # USD caches layers by path, so each load needs a new path.
            path = Path(tempfile.mkdtemp(dir=self._usd_directory.name), "episode.usd")
            write_usd(replay, ViewOptions(range(replay.frame_count)), path)
        except USER_ERRORS as error:
            self.message = str(error)
            return
        self.event_times = {event.label: event.frame / replay.fps for event in replay.events}
        self.message = f"{entry.label} ({entry.status})"
        self._open_stage(str(path))

    def close(self) -> None:
        """Delete the exported USD files."""
        self._usd_directory.cleanup()
