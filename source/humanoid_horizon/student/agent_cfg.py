"""The settings of a student's network and learner. Override one on the command line as ``agent.NAME=VALUE``."""

from typing import Literal

from isaaclab.utils import configclass

from humanoid_horizon import weights
from humanoid_horizon.tasks.agent_cfg import RunnerCfg


@configclass
class StudentNetworkCfg:
    architecture: Literal["mapping", "end_to_end"] = "mapping"
    """``end_to_end`` is the paper's student: EfficientNet-B0 and an MLP, with no map."""


@configclass
class StudentDaggerCfg:
    class_name: str = "humanoid_horizon.student.dagger:StudentDagger"
    image_weights: str = "timm/efficientnet_b0.ra_in1k"
    """For the end-to-end student: a model name on Hugging Face, or a directory."""
    beta_decay: float = 0.95
    """The weight of the labels in the executed action and in the estimates is this to the power of the update count."""
    simulated_detector_updates: int = 360
    """For so many updates, a mapping student gets noisy boxes from the simulator in place of its own detections."""
    replay_size: int = 120_000
    """In steps, of 5 kB each. The end-to-end student keeps an eighth as many, each with its image."""
    batch_size: int = 512
    """In steps. The end-to-end student takes an eighth as many."""
    gradient_steps: int = 16
    """Per update."""
    learning_rate: float = 3e-3
    controller_rate: float = 0.01
    """The scale of the learning rate for the controller, which is initialized with the teacher's weights."""
    annealing_updates: int = 400
    """The number of updates over which the learning rate decays linearly."""


@configclass
class StudentAgentCfg(RunnerCfg):
    """DAgger, run by rsl_rl's stock distillation runner."""

    class_name: str = "DistillationRunner"
    teacher_checkpoint: str = str(weights.TEACHER)
    initial_checkpoint: str | None = None
    """A student to fine-tune. With None, the shipped student gives the parser, the perception and the odometry."""
    num_steps_per_env: int = 18
    max_iterations: int = 400
    save_interval: int = 50
    student_network: StudentNetworkCfg = StudentNetworkCfg()
    algorithm: StudentDaggerCfg = StudentDaggerCfg()
