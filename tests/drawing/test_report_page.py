"""The report's tables, settings, commands, filter, text wrapping and floor plans, in Chromium."""

import io
import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from humanoid_horizon.cli import main
from humanoid_horizon.drawing.report import write_report
from humanoid_horizon.evaluation.metrics import EvaluationResult
from humanoid_horizon.rooms.schema import parse_scene, serialize_scene

pytestmark = pytest.mark.slow

FIND_BROKEN_WORDS = """() => {
  const brokenWords = [];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    for (const match of walker.currentNode.data.matchAll(/\\w+/g)) {
      const range = new Range();
      range.setStart(walker.currentNode, match.index);
      range.setEnd(walker.currentNode, match.index + match[0].length);
      if (range.getClientRects().length > 1) brokenWords.push(match[0]);
    }
  }
  return brokenWords;
}"""


@pytest.fixture
def open_report(page, tmp_path, make_scene_document):
    """A function that opens the report of ``episodes``, which all use the scene ``document``."""

    def open_page(episodes, document=None):
        scenes = [parse_scene(json.dumps(document or make_scene_document()))] * len(episodes)
        evaluation = EvaluationResult(
            "HH-Transport-2Obj", "validation", "logs/run/model_100.pt", "mujoco_cpu", 0, episodes
        )
        write_report(evaluation, scenes, [np.array([(-2.0, -2.0), (-2.0, 2.0)])] * len(episodes), tmp_path / "r.html")
        page.goto((tmp_path / "r.html").as_uri())

    return open_page


def test_report_shows_overrides_and_commands_that_run(page, two_box_scene, tmp_path, monkeypatch, capsys):
    (working_directory := tmp_path / "Ann's $HOME runs").mkdir()
    monkeypatch.chdir(working_directory)
    Path("a room.json").write_text(serialize_scene(two_box_scene))
    overrides = ["physics=mujoco_cpu", "env.goal_tolerance=0.05", "env.sim.physics.solver_cfg.num_threads=1"]
    arguments = ["--task", "HH-Transport-1Obj", "--scenes", "a room.json", "--seed", "3", *overrides]
    assert main(["evaluate", *arguments, "--report", "first.html", "--json", "first.json"]) == 0
    page.goto(Path("first.html").resolve().as_uri())
    text = page.locator("body").inner_text()
    assert all(override in text for override in overrides)
    assert "0.05 m, not the protocol's" in text and "0.2 m" not in text
    expect(page.locator("#rows tr")).to_contain_text("evaluate --record")

    def copy_command(selector):
        page.locator(selector).click()
        return shlex.split(page.evaluate("getSelection().toString()"))

    record_command, replay_command = copy_command("#record code"), copy_command("#rows code")
    assert record_command[:4] == ["cd", str(working_directory), "&&", "humanoid-horizon"]
    assert main([*record_command[4:], "--report", "second.html", "--json", "second.json"]) == 0
    first, second = (json.loads(Path(name).read_text())["results"][0] for name in ("first.json", "second.json"))
    assert first["stages"] == second["stages"]

    page.goto(Path("second.html").resolve().as_uri())
    assert page.locator("#record").count() == 0 and copy_command("#rows code") == replay_command
    monkeypatch.chdir(tmp_path)
    assert main([*replay_command[1:], "--out", "episode.html"]) == 0
    assert "episode_00000.npz" in capsys.readouterr().out


def test_report_shows_longer_stages(page, open_report, make_episode_result):
    episodes = [make_episode_result(0), make_episode_result(1)]
    episodes[0].stages[0].step_limit, episodes[1].stages[1].step_limit = 450, 610
    open_report(episodes)
    expect(page.locator("body")).to_contain_text("610 steps in 1 of 4 stages")
    assert ["limit" in text for text in page.locator("#rows li").all_inner_texts()] == [False, False, False, True]


def test_filter_matches_names_outcomes_and_episode_numbers(page, open_report, make_episode_result):
    episodes = [make_episode_result(index, {3: "fell", 7: "no grasp"}.get(index)) for index in (2, 3, 7, 25, 125, 250)]
    episodes[0].stages[0].category = episodes[1].stages[0].category = "bar_stool"
    episodes[2].stages[0].category, episodes[2].stages[1].category = "barrel", "stool"
    open_report(episodes)
    for query, expected in {
        "bar stool": [3, 2],
        " Bar-Stool ": [3, 2],
        "bar_stool": [3, 2],
        "failed": [3, 7],
        "failed bar_stool": [3],
        "no grasp": [7],
        "episode_00025": [25],
        "episode_00025.npz": [25],
        "Episode 25": [25],
        "success bench": [2, 25, 125, 250],
        "sofa (": [],
    }.items():
        page.get_by_label("Filter").fill(query)
        assert list(map(int, page.locator("#rows td:nth-child(2)").all_inner_texts())) == expected, query


def test_no_word_is_broken_at_any_width(page, open_report, make_scene_document, make_episode_result):
    document = make_scene_document(
        instruction="Carry the upholstered armchair from beside the wardrobe to the window. " * 3
    )
    episodes = [
        make_episode_result(1234, "never arrived", "validation-living_room-0025"),
        make_episode_result(1235, "misplaced"),
    ]
    episodes[0].stages[0].category = "laundry_basket"
    open_report(episodes, document)
    for width in (1100, 800, 360):
        page.set_viewport_size({"width": width, "height": 700})
        assert page.evaluate(FIND_BROKEN_WORDS) == [], width
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator("#episodes").evaluate("table => table.scrollWidth") <= width


def test_floor_plan_shows_furniture_above_a_rug_and_below_a_ceiling(
    page, open_report, make_scene_document, make_episode_result
):
    document = make_scene_document()
    document["furniture"] = [
        {"category": "sofa", "size": [2, 0.9, 0.85], "position": [0, 0, 0]},
        {"category": "box", "size": [3, 3, 0.005], "position": [0, 0, 0]},
        {"category": "box", "size": [3, 3, 0.1], "position": [0, 0, 2.2]},
    ]
    open_report([make_episode_result()], document)
    image = Image.open(io.BytesIO(page.locator("#rows svg").screenshot())).convert("L")
    sofa_brightness, rug_brightness = (
        image.getpixel((image.width // 2, round(image.height * fraction))) for fraction in (0.5, 0.7)
    )
    assert sofa_brightness < rug_brightness - 15


@pytest.fixture
def large_report_page(page, tmp_path, make_scene_document, make_episode_result, markup):
    """2,000 episodes, of which every hundredth fails. Episode 99 has markup in every name, and NaN in its path."""
    plain_scene, markup_scene = (
        parse_scene(json.dumps(document)) for document in (make_scene_document(), make_scene_document(markup, markup))
    )
    scenes = [markup_scene if index == 99 else plain_scene for index in range(2000)]
    results = [make_episode_result(i, "fell" if i % 100 == 99 else None, scenes[i].name, 40 + i) for i in range(2000)]
    results[99].stages[0].category = markup
    root_paths = [np.linspace((0, 0), (2.5, 2), 900)] * 2000
    root_paths[99] = np.array([(0, 0), (np.nan, 0)])
    write_report(
        EvaluationResult("HH-Transport-2Obj", markup, "a.pt", "physx", 0, results),
        scenes,
        root_paths,
        tmp_path / "r.html",
    )
    page.goto((tmp_path / "r.html").as_uri())
    assert (tmp_path / "r.html").stat().st_size < 1e6
    return page


def test_report_shows_rates_and_floor_plans_and_escapes_names(large_report_page, markup):
    page = large_report_page
    assert page.locator("#success tbody tr").nth(1).inner_text().split()[:3] == ["Succ2", "1980/2000", "99.0%"]
    expect(page.locator("#success tbody tr").nth(1)).to_contain_text("79.3%")
    expect(page.locator("#causes tr", has_text="fell")).to_contain_text("20/2000")
    expect(page.locator("#categories tbody tr").first).to_contain_text("crate")
    assert page.locator("#rows tr").first.text_content().count(markup) == 3
    expect(page.locator("#categories")).to_contain_text(markup)
    assert page.locator("img").count() == 0
    plan = page.locator("#rows svg").nth(1)
    assert plan.locator("polyline").get_attribute("points") == "0,0,250,-200"
    assert plan.locator("rect").nth(1).get_attribute("transform") == "translate(200 -180) rotate(-11)"


def test_episode_table_lists_failures_first_and_sorts_filters_and_paginates(large_report_page):
    page = large_report_page

    def get_listed_indices():
        return [int(text) for text in page.locator("#rows td:nth-child(2)").all_text_contents()]

    assert get_listed_indices() == [*range(99, 2000, 100), *range(30)]
    for _ in range(2):
        page.get_by_role("button", name="Steps").click()
    assert get_listed_indices()[:2] == [1999, 1998]
    page.get_by_role("button", name="Next").click()
    assert get_listed_indices()[0] == 1949
    page.get_by_label("Filter").fill("Fell")
    assert get_listed_indices() == list(range(1999, 0, -100))
