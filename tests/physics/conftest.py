"""Helpers of the physics tests."""

import pytest
import torch


@pytest.fixture(scope="session")
def assign_rooms():
    """Return a function that resets each environment into the room with the given index, with no start jitter."""

    def reset_into_rooms(env, room_indices):
        command = env.command_manager.get_term("transport")
        command.manual_room_assignment = True
        command.room[:], command.jitter[:] = torch.tensor(room_indices), 0.0
        env.reset()

    return reset_into_rooms


@pytest.fixture(scope="session")
def repeat_last_action(step_with_last_action):
    """Return a function that steps an environment ``step_count`` times without changing its PD targets."""

    def step_repeatedly(env, step_count):
        for _ in range(step_count):
            step_with_last_action(env)

    return step_repeatedly
