"""The episode panel for Isaac Sim: Kit widgets for ``humanoid_horizon.drawing.kit_inspector``."""

from functools import partial

import omni.ext
import omni.kit.window.file
import omni.timeline
import omni.ui as ui

from humanoid_horizon.drawing.kit_inspector import EpisodeInspector
from humanoid_horizon.evaluation.recording_directory import EpisodeEntry


class EpisodePanel(omni.ext.IExt):
    """The extension's entry point. Kit instantiates it when the extension is enabled."""

    def on_startup(self, ext_id: str) -> None:
        """Open the window."""
        # This open_stage prompts the user to save the current stage first.
        self._inspector = EpisodeInspector(omni.kit.window.file.open_stage)
        self._directory_model = ui.SimpleStringModel("")
        self._window = ui.Window("Humanoid Horizon episodes", width=420, height=640)
        with self._window.frame, ui.VStack(spacing=6):
            with ui.HStack(height=0, spacing=6):
                ui.StringField(self._directory_model)
                ui.Button("List", width=60, clicked_fn=self._list_episodes)
            self._details_frame = ui.Frame(height=0)
            self._list_frame = ui.ScrollingFrame()
        self._details_frame.set_build_fn(self._build_details)
        self._list_frame.set_build_fn(self._build_list)

    def on_shutdown(self) -> None:
        """Close the window, and delete the exported USD files."""
        self._window.destroy()
        self._inspector.close()

    def _build_details(self) -> None:
        with ui.VStack(height=0, spacing=2):
            ui.Label(self._inspector.message, word_wrap=True)
            for label, seconds in self._inspector.event_times.items():
                ui.Button(label, clicked_fn=partial(self._seek_timeline, seconds))

    def _build_list(self) -> None:
        with ui.VStack(height=0, spacing=2):
            for index, (status, entries) in enumerate(self._inspector.entries_by_status.items()):
                with ui.CollapsableFrame(f"{status} ({len(entries)})", collapsed=index > 0), ui.VStack(height=0):
                    for entry in entries:
                        ui.Button(entry.label, clicked_fn=partial(self._load_episode, entry))

    def _list_episodes(self) -> None:
        self._inspector.list_directory(self._directory_model.get_value_as_string())
        self._details_frame.rebuild()
        self._list_frame.rebuild()

    def _load_episode(self, entry: EpisodeEntry) -> None:
        self._inspector.load_episode(entry)
        self._details_frame.rebuild()

    def _seek_timeline(self, seconds: float) -> None:
        timeline = omni.timeline.get_timeline_interface()
        timeline.pause()
        timeline.set_current_time(seconds)
