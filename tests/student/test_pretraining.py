"""The shipped perception on synthetic views, and ``pretrain-student``."""

import numpy as np
import pytest
import torch
from isaaclab_rl.rsl_rl import RslRlVecEnvWrapper
from isaaclab_rl.rsl_rl.utils import create_rsl_rl_runner
from torch.nn import functional

from humanoid_horizon import weights
from humanoid_horizon.cli import main
from humanoid_horizon.errors import InputError
from humanoid_horizon.learning.checkpoint import read_checkpoint
from humanoid_horizon.rooms.schema import serialize_scene
from humanoid_horizon.rooms.sources import load_scenes
from humanoid_horizon.student.checkpoint import load_student
from humanoid_horizon.student.perception import camera
from humanoid_horizon.student.perception.synthetic_views import ViewSampler

pytestmark = pytest.mark.slow


def test_shipped_depth_perception_locates_nearby_objects_in_a_new_room():
    network = load_student(read_checkpoint(weights.DEPTH_STUDENT)).network
    views = ViewSampler(network.categories, np.random.default_rng(0)).sample_views(48)
    depth, attitude, boxes, instances = (
        torch.from_numpy(views[key]) for key in ("depth", "attitude", "boxes", "instances")
    )
    image = functional.pad(camera.encode_depth(depth), (0, 0, camera.CROPPED_ROWS, 0))
    with torch.no_grad():
        items, _, _ = network.detect_items(torch.zeros(48, 3), attitude, image)
    pixel_counts = torch.stack([view.flatten().bincount(minlength=boxes.shape[1]) for view in instances])
    is_near_object = (boxes[..., -1] > 1) & (pixel_counts > 100) & (boxes[..., 2].abs() < 0.7 * boxes[..., 1])
    errors = (torch.cdist(boxes[..., 1:4], items.center) + 10 * (items.evidence <= 0).transpose(1, 2)).amin(2)
    assert is_near_object.sum() >= 10 and errors[is_near_object].median() < 0.025


@pytest.mark.huggingface
def test_pretraining_adds_a_category_and_a_camera_and_keeps_the_controller(tmp_path, open_student_task):
    scene = load_scenes("validation", 2)[0]
    anvil = scene.objects[0].model_copy(
        update={"category": "anvil", "parts": ((0, 1, 0, 1, 0.5, 1), (0.3, 0.7, 0, 1, 0, 0.5))}
    )
    (tmp_path / "room.json").write_text(
        serialize_scene(scene.model_copy(update={"objects": (anvil, scene.objects[1])}))
    )
    arguments = [
        "--checkpoint",
        "student_depth",
        "--camera",
        "rgb",
        "--out",
        str(tmp_path / "new.pt"),
        "--scenes",
        str(tmp_path / "room.json"),
    ]
    budget = ["--perception-minutes", "0.0001", "--language-minutes", "0.0001", "--sentences", "16"]
    assert main(["pretrain-student", *arguments, *budget, "--synonym", "anvil=iron block"]) == 0
    old, new = (load_student(read_checkpoint(path)).network for path in (weights.DEPTH_STUDENT, tmp_path / "new.pt"))
    assert new.categories[:-1] == old.categories and new.categories[-1].synonyms == ("iron block",)
    assert new.categories[-1].mass == anvil.mass and new.shape_latents[-1].any()
    torch.testing.assert_close(new.controller.state_dict(), old.controller.state_dict(), atol=0, rtol=0)
    torch.testing.assert_close(new.parser.object_head.weight[-1], old.parser.object_head.weight[-1], atol=0.01, rtol=0)
    for name in ("detector.stem.0.weight", "refiner.input_layer.weight"):
        assert 0 < (new.perception.get_parameter(name) - old.perception.get_parameter(name)).abs().max() < 0.01
    with open_student_task("RGB", [scene, scene]) as (env, agent_cfg):
        with pytest.raises(InputError, match="--camera rgb"):
            create_rsl_rl_runner(RslRlVecEnvWrapper(env), agent_cfg)
        agent_cfg.initial_checkpoint, agent_cfg.algorithm.simulated_detector_updates = str(tmp_path / "new.pt"), 0
        runner = create_rsl_rl_runner(RslRlVecEnvWrapper(env), agent_cfg)
        runner.learn(1)
        assert runner.alg.student.network.perception.depth_estimator is not None and runner.alg.num_updates == 1


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["--checkpoint", "teacher"], "is not a mapping student"),
        (["--checkpoint", "student_depth", "--synonym", "anvil=block"], "'anvil' is a category of neither"),
        (["--checkpoint", "student_depth", "--synonym", "box=cuboid", "--language-minutes", "0"], "unlearned"),
    ],
)
def test_invalid_pretraining_is_refused_before_it_writes(tmp_path, capsys, arguments, expected_message):
    assert main(["pretrain-student", "--out", str(tmp_path / "new.pt"), *arguments]) == 2
    assert expected_message in capsys.readouterr().err and not list(tmp_path.iterdir())
