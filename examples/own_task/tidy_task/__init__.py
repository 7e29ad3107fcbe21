"""A task of another project, built on Humanoid Horizon's."""

from humanoid_horizon.tasks import register

register("Tidy-2Obj", "tidy_task.cfg:TidyEnvCfg")
