"""Left-right mirroring of an actor's inputs and actions, for data augmentation."""

import torch
from tensordict import TensorDict

from humanoid_horizon.learning.networks import Actor


class SignedPermutation:
    """Applies a matrix with one nonzero entry, 1 or -1, in each row, by indexing instead of a matrix product."""

    def __init__(self, matrix: torch.Tensor) -> None:
        self.columns, self.signs = matrix.abs().argmax(1), matrix.sum(1)

    def __call__(self, rows: torch.Tensor) -> torch.Tensor:
        """Return ``rows @ matrix.T``."""
        return rows.gather(1, self.columns.expand_as(rows)) * self.signs


class Symmetry:
    """Mirrors an actor's inputs and actions. The shape encoding and the critic's privileged inputs are not mirrored."""

    def __init__(self, actor: Actor, state_matrix: torch.Tensor, action_matrix: torch.Tensor) -> None:
        self.mirror_state, self.mirror_action = SignedPermutation(state_matrix), SignedPermutation(action_matrix)
        self._normalizer = actor.normalizer

    def mirror_inputs(self, inputs: TensorDict) -> TensorDict:
        """Given a result of :meth:`Actor.prepare_inputs`, return its result for the mirrored observations."""
        mirrored = inputs.clone(recurse=False)
        mirrored["state"] = self._normalizer(self.mirror_state(self._normalizer.inverse(inputs["state"])))
        if "origin" in inputs:
            mirrored["origin"] = self.mirror_action(inputs["origin"])
        return mirrored
