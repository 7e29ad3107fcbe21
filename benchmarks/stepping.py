"""Measure the task's stepping rate under each physics preset, of plain ``mujoco.rollout``, and of training.

    uv run benchmarks/stepping.py [--task HH-Transport-2Obj] [--num-envs 1024] [--scenes train]

The pretrained policy acts, and its time is excluded from the stepping rates. Every preset starts from the same states,
which cover all phases of a stage; ``physx`` cannot restore a state, so it runs the same warm-up itself.
For ``--against physx``, run it with ``uv run --with 'isaaclab[ovphysx]==3.0.0'``. Run it on idle cores.
"""

import argparse
import copy
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
import torch
from mujoco import rollout
from physx_on_cpu import unpin_host_memory

from humanoid_horizon import weights
from humanoid_horizon.learning.checkpoint import load_actor, read_checkpoint
from humanoid_horizon.physics.manager import get_solver
from humanoid_horizon.physics.stepping import EMPTY_HALF_EXTENT
from humanoid_horizon.tasks.launch import load_task_config, open_env
from humanoid_horizon.tasks.mdp import events
from humanoid_horizon.tasks.mdp.commands import transport


def compile_world(solver: Any, template: mujoco.MjSpec, world: int) -> mujoco.MjModel:
    """Compile ``world`` as a plain MuJoCo model: with no empty slots, and with mid-phase trees for its own room."""
    world_model, spec = solver.build_world_model(world), template.copy()
    for geom in list(spec.geoms):
        source = world_model.geom(geom.name)
        if geom.type == mujoco.mjtGeom.mjGEOM_PLANE:
            continue
        if source.size.max() < 2 * EMPTY_HALF_EXTENT:
            spec.delete(geom)
        else:
            for name in ("size", "pos", "quat", "friction", "solref", "solimp"):
                setattr(geom, name, getattr(source, name))
    for body in spec.bodies[1:]:
        source = world_model.body(body.name)
        body.mass, body.ipos, body.iquat, body.inertia = source.mass[0], source.ipos, source.iquat, source.inertia
    model = spec.compile()
    model.opt.timestep = 1 / 60
    for name in ("actuator_gainprm", "actuator_biasprm", "dof_armature", "jnt_actfrcrange", "jnt_range", "jnt_solref"):
        getattr(model, name)[:] = getattr(world_model, name)
    model.opt.jacobian = world_model.opt.jacobian
    model.opt.disableflags = world_model.opt.disableflags & ~int(mujoco.mjtDisableBit.mjDSBL_MIDPHASE)
    return model


class RolloutTimer:
    """Times ``mujoco.rollout`` on the states and controls that the solver has just stepped, and compares them."""

    def __init__(self, solver: Any, mjcf: str) -> None:
        template = mujoco.MjSpec.from_file(mjcf)
        self.solver, self.seconds, self.errors = solver, [], []
        self.models = [compile_world(solver, template, world) for world in range(solver.mjw_data.nworld)]
        self.pool = rollout.Rollout(nthread=solver.num_threads)

    def measure(self, env: Any, policy: Any, step_count: int) -> None:
        """Time ``step_count`` steps. The rooms must not change meanwhile, because the models are compiled once."""
        solver, arrays, obs = self.solver, self.solver.mjw_data, env.obs_buf
        # An MjData fits only models of the same size, so the worlds are grouped by size.
        groups: dict[tuple[int, ...], list[int]] = {}
        for world, model in enumerate(self.models):
            groups.setdefault((model.ngeom, model.nbvh, model.nC), []).append(world)
        data = {
            size: [mujoco.MjData(self.models[w[0]]) for _ in range(solver.num_threads)] for size, w in groups.items()
        }
        for _ in range(step_count):
            solver._update_mjc_data(arrays, solver.model, env.sim.physics_manager.get_state_0())
            state = np.hstack([np.zeros((len(self.models), 1)), arrays.qpos.numpy(), arrays.qvel.numpy()])
            obs = env.step(policy(obs))[0]
            control, seconds = arrays.ctrl.numpy().astype(float)[:, None].repeat(2, axis=1), 0.0
            for size, worlds in groups.items():
                arguments = ([self.models[world] for world in worlds], data[size], state[worlds], control[worlds])
                out = np.empty((len(worlds), 2, state.shape[1]))
                start_time = time.perf_counter()
                self.pool.rollout(*arguments, skip_checks=True, nstep=2, state=out)
                seconds += time.perf_counter() - start_time
                self.errors.extend(np.abs(out[:, 1, 1 : 1 + arrays.qpos.shape[1]] - arrays.qpos.numpy()[worlds]).max(1))
            self.seconds.append(seconds)


def stagger_episodes(env: Any, policy: Any, step_count: int = 300, group_count: int = 30) -> None:
    """Distribute the environments over all phases of a stage, by resetting groups of them at different steps."""
    for step in range(step_count):
        env.step(policy(env.obs_buf))
        group, remainder = divmod(step, step_count // group_count)
        if not remainder and group < env.num_envs:
            env.reset(torch.arange(group, env.num_envs, group_count))


def measure_step_rate(env: Any, policy: Any, step_count: int) -> float:
    """Return the environment steps per second, including resets and planning."""
    obs, seconds = env.obs_buf, 0.0
    for _ in range(step_count):
        action = policy(obs)
        start_time = time.perf_counter()
        obs = env.step(action)[0]
        seconds += time.perf_counter() - start_time
    return step_count * env.num_envs / seconds


class TimedPlanner:
    """A proxy of a planner that accumulates the duration of its calls."""

    def __init__(self, planner: Any) -> None:
        self.planner, self.seconds = planner, 0.0

    def __getattr__(self, name: str) -> Any:
        def call_timed(*arguments: Any) -> Any:
            start_time = time.perf_counter()
            result = getattr(self.planner, name)(*arguments)
            self.seconds += time.perf_counter() - start_time
            return result

        return call_timed


def measure_training(args: argparse.Namespace, output_directory: str) -> tuple[float, float, float]:
    """Return the samples per second, the start-up seconds and the peak gigabytes of the training command."""
    script = Path(__file__).parents[1] / "scripts" / "train.py"
    command = [sys.executable, "-u", script, "--task", args.task, f"--num_envs={args.num_envs}", "--max_iterations=16"]
    command += ["physics=mujoco_cpu", f"env.scenes={args.scenes}", "agent.algorithm.critic_warm_up=0"]
    start_time, iteration_end_times, startup_seconds = time.perf_counter(), [], 0.0
    with subprocess.Popen(
        command, cwd=output_directory, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as process:
        for line in process.stdout or ():
            if match := re.search(r"Iteration time: ([\d.]+)s", line):
                iteration_end_times.append(time.perf_counter())
                startup_seconds = startup_seconds or iteration_end_times[0] - start_time - float(match[1])
    rate = 32 * args.num_envs * (len(iteration_end_times) - 11) / (iteration_end_times[-1] - iteration_end_times[10])
    return rate, startup_seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6


def main() -> None:
    """Run the measurements and print a table."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--task", default="HH-Transport-2Obj")
    parser.add_argument("--num-envs", type=int, default=1024)
    parser.add_argument("--scenes", default="train")
    parser.add_argument("--against", nargs="*", default=["newton_mjwarp"], help="the other presets")
    args = parser.parse_args()
    policy, rates, env_ids = load_actor(read_checkpoint(weights.TEACHER)), {}, torch.arange(args.num_envs)

    def make_env_cfg(preset: str) -> Any:
        cfg, _ = load_task_config(args.task, [f"physics={preset}", f"env.scenes={args.scenes}"])
        cfg.scene.num_envs, cfg.seed, cfg.sim.device = args.num_envs, 0, "cpu"
        return cfg

    with tempfile.TemporaryDirectory() as output_directory, torch.no_grad():
        training_rate, startup_seconds, peak_gigabytes = measure_training(args, output_directory)
        cfg = make_env_cfg("mujoco_cpu")
        cfg.sim.physics.solver_cfg.save_to_mjcf = mjcf = f"{output_directory}/template.xml"
        with open_env(cfg) as env:
            env.reset()
            stagger_episodes(env, policy)
            command = transport(env)
            state, rooms = events.capture_state(env, env_ids), command.room.clone()
            command.planner = planner = TimedPlanner(command.planner)
            rates["mujoco_cpu"] = measure_step_rate(env, policy, 100)
            planning_fraction = planner.seconds / (100 * args.num_envs) * training_rate
            command.manual_room_assignment = True
            rollout_timer = RolloutTimer(get_solver(), mjcf)
            rollout_timer.measure(env, policy, 20)
            rates["mujoco.rollout"] = args.num_envs / statistics.mean(rollout_timer.seconds)
        for preset in args.against:
            if preset.endswith("physx"):
                unpin_host_memory()
            with open_env(make_env_cfg(preset)) as env:
                command = env.command_manager.get_term("transport")
                command.manual_room_assignment, command.room[:] = True, command.room if env.rooms_are_fixed else rooms
                env.reset()
                if env.rooms_are_fixed:
                    stagger_episodes(env, policy)
                else:
                    events.restore_state(env, env_ids, copy.deepcopy(state))
                measure_step_rate(env, policy, 3)
                rates[preset] = measure_step_rate(env, policy, 10)
    thread_count = rollout_timer.solver.num_threads
    print(f"\n{args.task}, {args.num_envs} environments, {args.scenes} rooms, {thread_count} threads")
    for name, rate in (rates | {"training (mujoco_cpu)": training_rate}).items():
        print(f"{name:<24}{rate:>9,.0f} env-steps/s   mujoco_cpu is {rates['mujoco_cpu'] / rate:.2f}x")
    print(f"Training starts in {startup_seconds:.0f} s and peaks at {peak_gigabytes:.1f} GB.")
    print(f"Planning takes {planning_fraction:.1%} of the training time.")
    print(f"Median difference from mujoco.rollout after a step: {statistics.median(rollout_timer.errors):.1e}")


if __name__ == "__main__":
    main()
