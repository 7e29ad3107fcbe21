"""The supervised training loop of the pretrained modules."""

import time
from collections.abc import Callable

import torch
from torch import nn

from humanoid_horizon.learning.soap import Soap

type Reporter = Callable[[int, dict[str, float]], None]

WARMUP_STEPS = 50
REPORT_INTERVAL_S = 30.0


def train_for_duration(
    model: nn.Module,
    compute_loss: Callable[[], tuple[torch.Tensor, dict[str, torch.Tensor]]],
    duration_s: float,
    learning_rate: float,
    report: Reporter,
) -> int:
    """Train ``model`` for ``duration_s`` seconds after its first step, and return the number of steps.

    ``compute_loss`` returns the loss of a new batch and its metrics. ``report`` receives the step count and the mean
    metrics every ``REPORT_INTERVAL_S`` seconds and at the end. The learning rate decays linearly over the last 70%.
    """
    optimizer = Soap(model.parameters(), learning_rate, betas=(0.95, 0.99), period=80)
    step_count, progress, start_time, report_time = 0, 0.0, 0.0, time.monotonic()
    history: list[torch.Tensor] = []
    model.train()
    while progress < 1:
        loss, metrics = compute_loss()
        step_count += 1
        optimizer.param_groups[0]["lr"] = learning_rate * min(step_count / WARMUP_STEPS, 1, (1.005 - progress) / 0.7)
        optimizer.zero_grad()
        loss.backward()
        if nn.utils.clip_grad_norm_(model.parameters(), 5.0).isfinite():
            optimizer.step()
        history.append(torch.stack([loss, *metrics.values()]).detach())
        now = time.monotonic()
        start_time = start_time or now
        progress = (now - start_time) / duration_s
        if now - report_time > REPORT_INTERVAL_S or progress >= 1:
            means = torch.stack(history[-100:]).nanmean(0).tolist()
            report(step_count, dict(zip(("loss", *metrics), means, strict=True)))
            history, report_time = [], now
    model.eval()
    return step_count
