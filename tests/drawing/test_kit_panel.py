"""The Isaac Sim panel, against mocks of Kit's modules. This does not show that Kit accepts the calls."""

import runpy
import sys
import tomllib
from pathlib import Path
from unittest.mock import MagicMock

import pytest
from pxr import Usd

REPOSITORY_DIRECTORY = Path(__file__).parents[2]
EXTENSION_DIRECTORY = REPOSITORY_DIRECTORY / "exts/humanoid_horizon"
MANIFEST = tomllib.loads((EXTENSION_DIRECTORY / "config/extension.toml").read_text())


@pytest.fixture
def omni(monkeypatch):
    """A mock of only the modules that the manifest depends on. A frame's ``rebuild`` runs synchronously."""
    omni = MagicMock()
    omni.ext.IExt = object
    for name in ("omni", "omni.ext", *MANIFEST["dependencies"]):
        monkeypatch.setitem(sys.modules, name, omni)
    for frame in (omni.ui.Frame.return_value, omni.ui.ScrollingFrame.return_value):
        frame.set_build_fn.side_effect = lambda build, frame=frame: setattr(frame, "rebuild", build)
    return omni


def test_panel_lists_episodes_opens_one_and_seeks(omni, episode_directory):
    def click_button(label):
        """Click the newest button with ``label``, and return the panel's message."""
        next(call for call in omni.ui.Button.call_args_list[::-1] if call.args == (label,)).kwargs["clicked_fn"]()
        return omni.ui.Label.call_args.args[0]

    panel = runpy.run_path(EXTENSION_DIRECTORY / MANIFEST["python"]["module"][0]["name"] / "__init__.py")[
        "EpisodePanel"
    ]()
    panel.on_startup("humanoid_horizon-0.1.0")
    omni.ui.SimpleStringModel().get_value_as_string.side_effect = [
        str(episode_directory / "missing"),
        f" {episode_directory} ",
    ]
    assert "missing does not exist" in click_button("List")
    (episode_directory / "broken.npz").write_text("?")
    assert click_button("List") == "5 episodes, failures first."
    group_labels = [call.args[0] for call in omni.ui.CollapsableFrame.call_args_list]
    assert group_labels == ["dropped (2)", "fell (1)", "success (1)", "unreadable (1)"]
    assert "not an .npz file" in click_button("broken.npz")

    click_button("2: room-2, 1 of 2 placed")
    [[[path], _]] = omni.kit.window.file.open_stage.call_args_list
    stage = Usd.Stage.Open(path)
    assert stage.GetDefaultPrim().GetCustomDataByKey("scene") == "room-2"
    click_button("Stage 2")
    timeline = omni.timeline.get_timeline_interface()
    timeline.pause.assert_called_once()
    timeline.set_current_time.assert_called_once_with(20 / stage.GetTimeCodesPerSecond())
    panel.on_shutdown()
    assert not Path(path).exists()


def test_both_manifests_declare_the_same_panel_and_the_package_version():
    root_manifest = tomllib.loads((REPOSITORY_DIRECTORY / "extension.toml").read_text())
    assert REPOSITORY_DIRECTORY / root_manifest["python"]["module"][0].pop("path") == EXTENSION_DIRECTORY
    assert root_manifest == MANIFEST
    assert (
        MANIFEST["package"]["version"]
        == tomllib.loads((REPOSITORY_DIRECTORY / "pyproject.toml").read_text())["project"]["version"]
    )
