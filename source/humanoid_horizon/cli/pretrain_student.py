"""``humanoid-horizon pretrain-student``."""

import argparse
import functools
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from humanoid_horizon import weights
from humanoid_horizon.cli.argument_types import make_min_int_parser
from humanoid_horizon.errors import InputError


def _parse_minutes(text: str) -> float:
    if not 0 <= (minutes := float(text)) < float("inf"):
        raise argparse.ArgumentTypeError(f"expected a finite number >= 0, not {text}")
    return minutes


def _parse_synonym(text: str) -> tuple[str, str]:
    category, _, synonym = (part.strip() for part in text.partition("="))
    if not (category and synonym):
        raise argparse.ArgumentTypeError(f"expected CATEGORY=NAME, not {text!r}")
    return category, synonym


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="humanoid-horizon pretrain-student",
        description="Train a student's instruction parser and perception on generated sentences and rendered rooms.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--checkpoint", required=True, help="the student to start from: student_depth or a file")
    add("--out", required=True, type=Path, metavar="FILE", help="the new student, saved twice a minute")
    add(
        "--perception-minutes",
        type=_parse_minutes,
        default=30.0,
        metavar="M",
        help="default: 30; 0 keeps the perception",
    )
    add("--language-minutes", type=_parse_minutes, default=3.0, metavar="M", help="default: 3; 0 keeps the parser")
    add("--sentences", type=make_min_int_parser(1), default=20_000, metavar="N", help="to train on; default: 20000")
    add("--scenes", type=Path, metavar="PATH", help="a scene file or directory whose new categories are learned")
    add("--synonym", type=_parse_synonym, action="append", default=[], metavar="CATEGORY=NAME", help="repeatable")
    add(
        "--new-perception",
        type=make_min_int_parser(4),
        metavar="WIDTH",
        help="start the perception from random weights",
    )
    add("--camera", choices=("depth", "rgb"), help="default: the checkpoint's")
    add("--sentence-encoder", metavar="NAME", help="a Hugging Face name or a directory, as env.sentence_encoder")
    add("--device", default="cpu", help="cpu (the default), cuda or cuda:N")
    add("--workers", type=make_min_int_parser(0), default=0, metavar="N", help="rendering processes; a GPU needs 8")
    return parser


def main(argv: Sequence[str]) -> int:
    """Train the parser, then the perception, and write a complete student checkpoint."""
    args = _build_parser().parse_args(argv)
    import torch

    from humanoid_horizon.learning import checkpoint
    from humanoid_horizon.learning.checkpoint_resolution import resolve_checkpoint
    from humanoid_horizon.rooms.schema import list_scene_files, read_scene
    from humanoid_horizon.student.checkpoint import build_student_entries, load_student
    from humanoid_horizon.student.language.encoder import DEFAULT_SENTENCE_ENCODER, SentenceEncoder
    from humanoid_horizon.student.language.parser import train_parser
    from humanoid_horizon.student.perception.training import PerceptionTrainer
    from humanoid_horizon.student.pretraining import extend_student
    from humanoid_horizon.tasks.settings.devices import validate_device

    validate_device(args.device)
    if args.out.is_dir():
        raise InputError(f"--out={args.out} is a directory; expected a file path")
    saved = checkpoint.read_checkpoint(resolve_checkpoint(args.checkpoint))
    if saved.get("student_cfg", {}).get("architecture") != "mapping":
        raise InputError(f"--checkpoint={args.checkpoint} is not a mapping student, such as student_depth")
    synonyms = defaultdict(list)
    for category, synonym in args.synonym:
        synonyms[category].append(synonym)
    scenes = [read_scene(path) for path in list_scene_files(args.scenes)] if args.scenes else []
    teacher = checkpoint.load_actor(saved.get("teacher") or checkpoint.read_checkpoint(weights.TEACHER))
    had_depth = saved["student_cfg"]["uses_depth"]
    uses_depth = had_depth if args.camera is None else args.camera == "depth"
    student = extend_student(load_student(saved), teacher, scenes, synonyms, uses_depth, args.new_perception)
    network = student.to(args.device).network
    has_new_categories = len(network.categories) > len(saved["student_cfg"]["categories"])
    if not args.language_minutes and (has_new_categories or synonyms):
        raise InputError("--language-minutes=0 would leave the new names of --scenes or --synonym unlearned")
    if not args.perception_minutes and (has_new_categories or args.new_perception or uses_depth != had_depth):
        raise InputError(
            "--perception-minutes=0 would leave --new-perception, --camera or the categories of --scenes untrained"
        )
    args.out.parent.mkdir(parents=True, exist_ok=True)

    def save_progress(part: str, step_count: int, metrics: dict[str, float]) -> None:
        print(
            f"{part} step {step_count}: " + ", ".join(f"{name} {value:.3f}" for name, value in metrics.items()),
            flush=True,
        )
        entries = build_student_entries(student, saved["samples"])
        checkpoint.write_checkpoint(entries | {"updates": 0}, args.out)

    torch.set_float32_matmul_precision("high" if args.device.startswith("cuda") else "highest")
    if args.language_minutes:
        print(f"Embedding {args.sentences} sentences", flush=True)
        encoder = SentenceEncoder(args.sentence_encoder or DEFAULT_SENTENCE_ENCODER, args.device)
        report = functools.partial(save_progress, "parser")
        train_parser(network.parser, encoder, network.categories, 60 * args.language_minutes, args.sentences, report)
    if args.perception_minutes:
        PerceptionTrainer(network.perception, network.categories, args.workers).train_stages(
            60 * args.perception_minutes, save_progress
        )
    if not (args.language_minutes or args.perception_minutes):
        raise InputError("--language-minutes and --perception-minutes are both 0, so there is nothing to train")
    print(f"Saved {args.out}")
    return 0
