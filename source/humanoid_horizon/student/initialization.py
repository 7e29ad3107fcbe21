"""The student with which a new DAgger run begins."""

from typing import Any

from humanoid_horizon import weights
from humanoid_horizon.errors import InputError
from humanoid_horizon.learning import checkpoint
from humanoid_horizon.learning.networks import Actor
from humanoid_horizon.student.checkpoint import (
    ATLAS_TRAINING_MESSAGE,
    check_student_compatibility,
    is_atlas_checkpoint,
    load_student,
)
from humanoid_horizon.student.groups import STUDENT_GROUPS
from humanoid_horizon.student.mapping_trainer import initialize_from_teacher
from humanoid_horizon.student.perception.camera import RESOLUTION
from humanoid_horizon.student.policy import Student


def describe_student(env: Any) -> dict[str, Any]:
    """Return the environment's description, with the shapes of a student's inputs."""
    shapes = env.observation_manager.group_obs_dim
    return env.build_description() | {"input_shapes": {group: [*map(int, shapes[group])] for group in STUDENT_GROUPS}}


def create_mapping_student(description: dict[str, Any], teacher: Actor, pretrained: dict[str, Any]) -> Student:
    """Return a student with the parser and the detector of the checkpoint ``pretrained``, and a copy of ``teacher``."""
    layers = [*teacher.mlp.hidden, teacher.mlp.head]
    cfg = pretrained["student_cfg"] | {
        "teacher_terms": teacher.description["observations"]["policy"],
        "teacher_layer_sizes": [layers[0].in_features, *(layer.out_features for layer in layers)],
    }
    student, prefixes = Student(cfg, description), ("network.parser.", "network.perception.", "network.odometry.")
    state_dict = pretrained["student_state_dict"]
    student.load_state_dict({name: state_dict[name] for name in state_dict if name.startswith(prefixes)}, strict=False)
    initialize_from_teacher(student.network, teacher)
    return student


def create_student(env: Any, teacher: Actor, teacher_samples: int, agent_cfg: dict[str, Any]) -> tuple[Student, int]:
    """Return a new run's student and the number of samples that it has already learned from."""
    description, path = describe_student(env), agent_cfg["initial_checkpoint"]
    if path:
        saved = checkpoint.read_checkpoint(path)
        if "student_cfg" not in saved:
            raise InputError(f"{path}: is a teacher's checkpoint. To learn from it, pass agent.teacher_checkpoint=FILE")
        if is_atlas_checkpoint(saved):
            raise InputError(ATLAS_TRAINING_MESSAGE)
        check_student_compatibility(saved, description, path)
        architecture, expected = saved["student_cfg"]["architecture"], agent_cfg["student_network"]["architecture"]
        if architecture != expected:
            raise InputError(f"{path}: needs agent.student_network.architecture={architecture}, not {expected}")
        return load_student(saved), saved["samples"]
    if agent_cfg["student_network"]["architecture"] == "end_to_end":
        from humanoid_horizon.student.end_to_end_trainer import initialize_end_to_end  # Importing timm takes seconds.

        shapes = description["input_shapes"]
        sizes = {
            "resolution": shapes["image"][-1],
            "embedding_size": shapes["instruction"][-1],
            "body_size": shapes["body"][0],
        }
        student = Student({"architecture": "end_to_end", "action_size": len(teacher.unit)} | sizes, description)
        initialize_end_to_end(student, teacher, agent_cfg["algorithm"]["image_weights"])
        return student, teacher_samples
    if env.cfg.resolution != RESOLUTION:
        raise InputError(f"env.resolution={env.cfg.resolution}: the mapping student's detector needs {RESOLUTION}")
    pretrained = checkpoint.read_checkpoint(weights.get_pretrained_path(description))
    if is_atlas_checkpoint(pretrained):
        raise InputError(
            "No RGB perception is shipped. Train one with `humanoid-horizon pretrain-student --checkpoint "
            "student_depth --camera rgb --out FILE`, then pass agent.initial_checkpoint=FILE"
        )
    return create_mapping_student(description, teacher, pretrained), teacher_samples
