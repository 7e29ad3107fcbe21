"""The observation terms of the student tasks: the head camera and the instruction."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import torch
from isaaclab.managers import ManagerTermBase, ObservationTermCfg

from humanoid_horizon.rooms.instructions import list_instructions
from humanoid_horizon.student.language.encoder import SentenceEncoder
from humanoid_horizon.student.perception.camera import encode_depth
from humanoid_horizon.tasks.mdp.commands import transport

if TYPE_CHECKING:
    from humanoid_horizon.tasks.env import TransportEnv
    from humanoid_horizon.tasks.mdp.streams import EnvIds

_CACHED_SENTENCE_COUNT = 4096


def is_camera_step(env: TransportEnv) -> bool:
    """Return whether the camera renders all environments in this step."""
    return env.common_step_counter % env.cfg.camera_period == 0


def image_is_new(env: TransportEnv) -> torch.Tensor:
    """(N, 1): 1 in a camera step and in the first step of an episode, otherwise 0."""
    return ((env.episode_length_buf == 0) | is_camera_step(env)).float()[:, None]


class HeadImage(ManagerTermBase):
    """(N, C, H, W) in [-1, 1]: colour, or negated log depth. An image is repeated until :func:`image_is_new`."""

    def __init__(self, cfg: ObservationTermCfg, env: TransportEnv) -> None:
        super().__init__(cfg, env)
        channel_count, resolution = 1 if env.cfg.depth else 3, env.cfg.resolution
        self._image = torch.zeros(self.num_envs, channel_count, resolution, resolution, device=self.device)
        self.is_enabled = True
        """A learner that does not read the images clears this, to save their rendering."""

    def __call__(self, env: TransportEnv) -> torch.Tensor:
        is_new = image_is_new(env)[:, 0] > 0
        if is_new.any() and self.is_enabled and not env.cfg.blank_image:
            env.sim.forward()  # A reset changes the state after the step has computed the link poses.
            camera = env.scene["camera"]
            pixels = camera.data.output[camera.cfg.data_types[0]].torch[is_new].permute(0, 3, 1, 2)
            self._image[is_new] = encode_depth(pixels) if env.cfg.depth else pixels / 127.5 - 1
        return self._image


class InstructionEmbedding(ManagerTermBase):
    """(N, T, D) in float16: the token embeddings of the current instruction, padded with zeros.

    A stage's paraphrase is sampled once per episode. A typed instruction replaces the scene's until the episode ends.
    """

    def __init__(self, cfg: ObservationTermCfg, env: TransportEnv) -> None:
        super().__init__(cfg, env)
        stages = range(env.cfg.num_objects)
        self._variants = [
            [list_instructions(scene, stage, env.cfg.wording) for stage in stages] for scene in env.scenes
        ]
        encoder = SentenceEncoder(env.cfg.sentence_encoder)
        self._embed_sentence = functools.lru_cache(_CACHED_SENTENCE_COUNT)(lambda text: encoder.embed_tokens([text])[0])
        self._embeddings = self._embed_sentence("").to(self.device).repeat(self.num_envs, 1, 1)
        self._variant_indices = torch.zeros(self.num_envs, dtype=torch.long, device=self.device)
        self.texts = [""] * self.num_envs
        """The current instruction of each environment."""
        self.typed_texts: dict[int, str] = {}
        """By environment index."""

    def reset(self, env_ids: EnvIds = None) -> None:
        ids = torch.arange(self.num_envs, device=self.device)[slice(None) if env_ids is None else env_ids]
        self._variant_indices[ids] = torch.randint_like(ids, len(self._variants[0][0]))
        for index in self.typed_texts.keys() & ids.tolist():
            del self.typed_texts[index]

    def __call__(self, env: TransportEnv) -> torch.Tensor:
        command = transport(env)
        for index, (room, stage, variant) in enumerate(
            torch.stack([command.room, command.stage, self._variant_indices], 1).tolist()
        ):
            text = self.typed_texts.get(index) or self._variants[room][stage][variant]
            if text != self.texts[index]:
                self.texts[index], self._embeddings[index] = text, self._embed_sentence(text)
        return self._embeddings


def get_observation_term(env: Any, group: str) -> Any:
    """Return the instance of the only term of the group ``image`` or ``instruction``."""
    manager = env.observation_manager
    return getattr(getattr(manager.cfg, group), manager.active_terms[group][0]).func
