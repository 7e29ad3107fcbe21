"""The replay page and its server, in Chromium."""

import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from humanoid_horizon.cli import main
from humanoid_horizon.drawing.offscreen import render_shapes
from humanoid_horizon.drawing.playback import open_replay
from humanoid_horizon.evaluation.episode_result import EpisodeResult, StageResult
from humanoid_horizon.evaluation.recording import save_recording
from humanoid_horizon.evaluation.recording_directory import list_episodes

pytestmark = pytest.mark.slow


@pytest.fixture
def paused_clock(page):
    """Pause the page's clock. Software WebGL is slow, and the page then renders only once per ``advance_clock``."""
    page.clock.install(time=0)
    page.clock.pause_at(1)


def open_export(page, recording_path, *options):
    output_path = recording_path.with_suffix(".html")
    assert main(["replay", str(recording_path), "--out", str(output_path), *options]) == 0
    page.goto(output_path.as_uri())


def advance_clock(page, milliseconds=20):
    """Advance the page's clock by ``milliseconds``, and return the index of the displayed frame."""
    page.clock.fast_forward(milliseconds)
    return int(page.locator("#timeline").input_value())


@pytest.mark.usefixtures("paused_clock")
def test_menu_selects_the_displayed_episode_after_back_and_forward(page, episode_directory, serve_episodes):
    with serve_episodes(list_episodes(episode_directory)) as url:
        page.goto(url)
        menu = page.get_by_label("Episode")
        with page.expect_navigation():
            menu.select_option("2.npz")
        for navigate, index in ((page.go_back, 1), (page.go_forward, 2)):
            navigate()
            expect(page.locator("h1")).to_have_text(f"room-{index}")
            page.wait_for_timeout(200)  # Chromium restores forms after the load event.
            expect(menu).to_have_value(f"{index}.npz")


@pytest.mark.usefixtures("paused_clock")
def test_keys_work_while_any_control_has_focus(page, episode_directory):
    open_export(page, episode_directory / "1.npz")
    page.get_by_label("Speed").select_option("2")
    for selector in ("#speed", "#follow", "#timeline", "[data-frame='20']"):
        page.locator("#timeline").fill("7")
        page.locator(selector).focus()
        for key in ("ArrowRight", "ArrowRight", "ArrowLeft"):
            page.keyboard.press(key)
        assert advance_clock(page) == 8, selector
        page.keyboard.press("Space")
        assert advance_clock(page, 40) > 8, selector
        expect(page.get_by_label("Speed")).to_have_value("2")
        expect(page.get_by_label("Follow")).not_to_be_checked()
    page.keyboard.press("f")
    expect(page.get_by_label("Follow")).to_be_checked()


@pytest.mark.usefixtures("paused_clock")
def test_every_failure_has_a_button_and_a_visible_tick(page, tmp_path, make_scene_document, make_recording):
    document = make_scene_document()
    document["objects"] *= 2
    causes = ("dropped", "no grasp", "dropped", None)
    stages = [StageResult(not cause, cause, "box", 6.0, 400 * (i + 1) - 1) for i, cause in enumerate(causes)]
    outcome = EpisodeResult("store-room", 25, stages, False, "dropped", 399, 1599)
    save_recording(make_recording(document, 400, outcome), tmp_path / "a.npz")
    open_export(page, tmp_path / "a.npz")
    buttons = page.locator("button.failure")
    assert buttons.all_inner_texts() == ["Failure: dropped", "Failure: no grasp", "Failure: dropped (object 3)"]
    assert buttons.evaluate_all("buttons => buttons.map(button => +button.dataset.frame)") == [399, 799, 1199]
    pixels = np.asarray(Image.open(io.BytesIO(page.locator("#ticks").screenshot())).convert("RGB"), int)
    red_columns = (pixels[..., 0] - pixels[..., 1] > 100).any(axis=0)
    assert red_columns[[round(len(red_columns) * fraction) for fraction in (0.25, 0.5, 0.75)]].all()


@pytest.mark.usefixtures("paused_clock")
def test_exported_page_has_its_episode_number(page, episode_directory):
    open_export(page, episode_directory / "2.npz")
    expect(page.locator("header")).to_contain_text("Episode 2")
    assert page.title().startswith("Episode 2: room-2")


@pytest.mark.usefixtures("paused_clock")
def test_exported_page_applies_frames_speed_and_follow(page, episode_directory):
    open_export(page, episode_directory / "1.npz", "--frames", "15:30", "--speed", "3", "--follow")
    assert page.locator("[data-frame]").all_inner_texts() == ["Start", "Stage 2", "End"]
    assert [advance_clock(page), advance_clock(page, 400)] == [15, 30]
    expect(page.locator("#caption")).to_contain_text("Stage 2 of 2")
    page.keyboard.press("Shift+ArrowLeft")
    page.keyboard.press("Shift+ArrowLeft")
    assert advance_clock(page) == 15
    expect(page.locator("#caption")).to_contain_text("Stage 1 of 2")
    expect(page.get_by_label("Speed")).to_have_value("3")
    expect(page.get_by_label("Follow")).to_be_checked()


def capture_canvas(page):
    return Image.open(io.BytesIO(page.locator("canvas").screenshot())).convert("RGB")


def compute_mismatch(first_image, second_image):
    """Return the fraction of pixels that differ by more than a shadow can explain."""
    return (np.abs(np.subtract(first_image, second_image, dtype=int)).max(axis=2) > 80).mean()


def test_canvas_matches_the_ray_tracer_and_dragging_orbits_the_camera(page, episode_directory):
    open_export(page, episode_directory / "1.npz")
    page.get_by_role("button", name="Failure: dropped").click()
    expect(page.locator("#clock")).to_have_text("1.1 s, frame 33 of 39")
    expect(page.locator("#caption")).to_have_text("Stage 2 of 2: box")
    page.locator("#caption").evaluate("caption => caption.hidden = true")
    screenshot, replay = capture_canvas(page), open_replay(episode_directory / "1.npz")
    camera = replay.plan_overview()
    same_frame, other_frame = (
        render_shapes(replay.build_visible_shapes(frame, camera), camera, screenshot.size, (6, 5)) for frame in (33, 28)
    )
    assert compute_mismatch(screenshot, same_frame) < compute_mismatch(screenshot, other_frame) / 4

    page.mouse.move(300, 250)
    page.mouse.down()
    page.mouse.move(500, 250)
    assert compute_mismatch(capture_canvas(page), screenshot) > 0.03


@pytest.mark.usefixtures("paused_clock")
def test_controls_seek_play_pause_and_change_speed(page, episode_directory):
    open_export(page, episode_directory / "1.npz")

    def run_clock(milliseconds=20):
        """Like ``advance_clock``, but with every animation frame rendered."""
        page.clock.run_for(milliseconds)
        return int(page.locator("#timeline").input_value())

    page.locator("#timeline").fill("7")
    assert run_clock(200) == 7
    page.keyboard.press("ArrowRight")
    assert run_clock() == 8
    page.get_by_role("button", name="Stage 2").click()
    assert run_clock() == 20
    page.keyboard.press("Space")
    assert run_clock(160) in (24, 25)
    page.get_by_role("button", name="Pause").click()
    assert run_clock(200) in (24, 25)
    page.get_by_role("button", name="Start").click()
    page.get_by_label("Speed").select_option("0.25")
    page.locator("#play").click()
    assert run_clock(320) == 2


def test_server_serves_only_listed_episodes_and_escapes_names(page, episode_directory, markup, serve_episodes):
    (episode_directory / "broken.npz").write_text("?")
    entries = list_episodes(episode_directory)
    (episode_directory / "unlisted.npz").write_bytes((episode_directory / "0.npz").read_bytes())
    with serve_episodes(entries) as url:
        page.goto(url)
        group_labels = page.locator("optgroup").evaluate_all("groups => groups.map(group => group.label)")
        assert group_labels == ["dropped (2)", "fell (1)", "success (1)", "unreadable (1)"]
        page.get_by_label("Episode").select_option("3.npz")
        expect(page.locator("h1")).to_have_text(markup)
        page.get_by_role("button", name="Start").click()
        expect(page.locator("#caption")).to_have_text(f"Stage 1 of 2: {markup}")
        assert page.locator("img").count() == 0
        assert "not an .npz file" in page.request.get(f"{url}?episode=broken.npz").text()
        assert [page.request.get(url + path).status for path in ("0.npz", "?episode=unlisted.npz")] == [404, 404]
