"""Stage streams, dynamic starts and the reward gate on a task with no humanoid in it.

Stage k slides stone k to its mark. Knocking the stone before it off its mark closes the gate.

    uv run examples/curling.py
"""

import torch
from isaaclab import sim
from isaaclab.assets import AssetBaseCfg, RigidObjectCfg, RigidObjectCollectionCfg
from isaaclab.envs import ManagerBasedRLEnv, ManagerBasedRLEnvCfg
from isaaclab.managers import (
    ActionTerm,
    ActionTermCfg,
    EventTermCfg,
    ObservationGroupCfg,
    ObservationTermCfg,
    RewardTermCfg,
    TerminationTermCfg,
)
from isaaclab.scene import InteractiveSceneCfg
from isaaclab.utils import configclass

from humanoid_horizon.physics.presets import PhysicsPresetCfg
from humanoid_horizon.tasks.mdp.streams import DynamicStart, RewardGate, StageCommandCfg, StartState

HACKS = torch.tensor([[0.0, -0.5, 0.05], [0.0, 0.0, 0.05], [0.0, 0.5, 0.05]])
MARKS = HACKS + torch.tensor([1.0, 0.0, 0.0])


def stage(env: ManagerBasedRLEnv) -> torch.Tensor:
    return env.command_manager.get_term("stages").stage


def to_mark(env: ManagerBasedRLEnv, back: int = 0) -> torch.Tensor:
    """From the stage's stone, or one before it, to its mark."""
    offsets = MARKS - env.scene["stones"].data.body_link_pose_w.torch[..., :3]
    return offsets[torch.arange(env.num_envs), (stage(env) - back).clamp(min=0), :2]


def nearness(env: ManagerBasedRLEnv) -> torch.Tensor:
    return torch.exp(-to_mark(env).norm(dim=1))


def previous_stone_moved(env: ManagerBasedRLEnv) -> torch.Tensor:
    return (stage(env) > 0) & (to_mark(env, back=1).norm(dim=1) > 0.2)


def on_mark(env: ManagerBasedRLEnv) -> torch.Tensor:
    """Ends the episode, and hands its state to the next stage."""
    done, stages = to_mark(env).norm(dim=1) < 0.1, env.command_manager.get_term("stages")
    stages.finish((done & stages.gate_open).nonzero()[:, 0])
    return done


def stand_in(env: ManagerBasedRLEnv, env_ids: torch.Tensor) -> StartState:
    positions = torch.where((torch.arange(3) < stage(env)[env_ids, None])[..., None], MARKS, HACKS)
    return {"poses": torch.cat([positions, torch.tensor([0.0, 0.0, 0.0, 1.0]).expand(len(env_ids), 3, 4)], dim=-1)}


def capture(env: ManagerBasedRLEnv, env_ids: torch.Tensor) -> StartState:
    return {"poses": env.scene["stones"].data.body_link_pose_w.torch[env_ids]}


def restore(env: ManagerBasedRLEnv, env_ids: torch.Tensor, state: StartState) -> None:
    stones = env.scene["stones"]
    stones.write_body_link_pose_to_sim_index(body_poses=state["poses"], env_ids=env_ids)
    stones.write_body_com_velocity_to_sim_index(body_velocities=torch.zeros(len(env_ids), 3, 6), env_ids=env_ids)


class Slide(ActionTerm):
    """The action is the velocity of the stage's stone."""

    action_dim = 2
    raw_actions = processed_actions = torch.zeros(0)

    def process_actions(self, actions: torch.Tensor) -> None:
        self.raw_actions = self.processed_actions = actions.clamp(-1.0, 1.0)

    def apply_actions(self) -> None:
        velocities = self._asset.data.body_com_vel_w.torch.clone()
        velocities[torch.arange(self.num_envs), stage(self._env), :2] = self.processed_actions
        self._asset.write_body_com_velocity_to_sim_index(body_velocities=velocities)


_SOLID = {"collision_props": sim.CollisionPropertiesCfg()}
_STONE = sim.CuboidCfg(size=(0.3, 0.3, 0.1), rigid_props=sim.RigidBodyPropertiesCfg(), **_SOLID)


@configclass
class RinkCfg(InteractiveSceneCfg):
    ice = AssetBaseCfg(
        prim_path="{ENV_REGEX_NS}/Ice",
        spawn=sim.CuboidCfg(size=(9.0, 9.0, 0.2), **_SOLID),
        init_state=AssetBaseCfg.InitialStateCfg(pos=(0.0, 0.0, -0.1)),
    )
    stones = RigidObjectCollectionCfg(
        rigid_objects={
            f"stone_{k}": RigidObjectCfg(prim_path=f"{{ENV_REGEX_NS}}/Stone_{k}", spawn=_STONE) for k in range(3)
        }
    )


@configclass
class CommandsCfg:
    stages = StageCommandCfg(num_stages=3)


@configclass
class ActionsCfg:
    slide = ActionTermCfg(class_type=Slide, asset_name="stones")


@configclass
class PolicyCfg(ObservationGroupCfg):
    to_mark = ObservationTermCfg(func=to_mark)


@configclass
class CurlingEnvCfg(ManagerBasedRLEnvCfg):
    sim = sim.SimulationCfg(dt=1 / 30, device="cpu", physics=PhysicsPresetCfg().mujoco_cpu)
    decimation, episode_length_s, seed = 1, 5.0, 0
    scene = RinkCfg(num_envs=6, env_spacing=0.0)
    actions = ActionsCfg()
    observations = {"policy": PolicyCfg()}
    terminations = {"on_mark": TerminationTermCfg(func=on_mark, time_out=True)}
    commands = CommandsCfg()
    events = {
        "start": EventTermCfg(
            func=DynamicStart,
            mode="reset",
            params={"command_name": "stages", "capture": capture, "restore": restore, "stand_in": stand_in},
        )
    }
    rewards = {
        "nearness": RewardTermCfg(func=nearness, weight=1.0),
        "gate": RewardTermCfg(
            func=RewardGate, weight=1.0, params={"command_name": "stages", "violated": previous_stone_moved}
        ),
    }


if __name__ == "__main__":
    rink = ManagerBasedRLEnv(CurlingEnvCfg())
    observations, _ = rink.reset()
    for _ in range(120):
        observations = rink.step(5 * observations["policy"])[0]
    print("Stages that begin where the one before ended:", list(rink.event_manager.get_term_cfg("start").func.starts))
    rink.close()
