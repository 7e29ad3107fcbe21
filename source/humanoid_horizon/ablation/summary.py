"""The ablation's table and learning curves."""

from pathlib import Path
from statistics import fmean, stdev

import numpy as np
from matplotlib.figure import Figure

from humanoid_horizon.ablation.config import ARMS, Result
from humanoid_horizon.utils.atomic_write import write_atomically

TABLE_PREFIX = "Success in % on "


def _group_by_arm(results: list[Result]) -> dict[str, list[Result]]:
    """Return the results by the title of their arm, in the order of ``ARMS``."""
    return {arm.title: runs for name, arm in ARMS.items() if (runs := [run for run in results if run.arm == name])}


def _format_mean_std(fractions: list[float]) -> str:
    return f"{100 * fmean(fractions):.1f}" + (f" ± {100 * stdev(fractions):.1f}" if len(fractions) > 1 else "")


def format_table(results: list[Result]) -> str:
    """Return a Markdown table of each arm's final success rates: the mean and standard deviation over the seeds."""
    settings = results[0].settings
    lines = [
        f"{TABLE_PREFIX}`{settings.table_scenes}` after {settings.samples:,} samples of {settings.task}: "
        "the mean of the seeds ± their standard deviation.",
        "",
        "| Arm | Seeds | 2 objects: Succ1 | Succ2 | SuccAll | 5 objects: SuccAll |",
        "|---|---|---|---|---|---|",
    ]
    for title, runs in _group_by_arm(results).items():
        rows = [[*run.final[2].succ, run.final[2].succ_all, run.final[5].succ_all] for run in runs]
        cells = [_format_mean_std(list(column)) for column in zip(*rows, strict=True)]
        lines.append(f"| {' | '.join([title, str(len(runs)), *cells])} |")
    return "\n".join(lines) + "\n"


def draw_curves(results: list[Result], path: Path) -> None:
    """Plot Succ1, the last stage's success and SuccAll to ``path``. Bands show the range over the seeds."""
    figure, stage_count = Figure(figsize=(12, 3.8), layout="constrained"), len(results[0].curve[0].succ)
    panels = figure.subplots(1, 3, sharey=True)
    for title, runs in _group_by_arm(results).items():
        samples = [score.samples / 1e6 for score in runs[0].curve]
        values = 100 * np.array([[(s.succ[0], s.succ[-1], s.succ_all) for s in run.curve] for run in runs])
        for panel, seed_curves in zip(panels, values.transpose(2, 0, 1), strict=True):
            (line,) = panel.plot(samples, seed_curves.mean(0), marker=".", label=title)
            panel.fill_between(
                samples, seed_curves.min(0), seed_curves.max(0), color=line.get_color(), alpha=0.15, linewidth=0
            )
    for panel, name in zip(panels, ("Succ1", f"Succ{stage_count}", "SuccAll"), strict=True):
        panel.set(title=name, xlabel="Million samples")
        panel.grid(alpha=0.3)
    panels[0].set_ylabel(f"% on {results[0].settings.curve_scenes}", parse_math=False)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    with write_atomically(path) as temporary_path:
        figure.savefig(temporary_path, dpi=100)
