"""A student as an rsl_rl policy, and its TorchScript and ONNX exports."""

import copy
import json
import math
import pkgutil
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.onnx import symbolic_helper
from torch.overrides import TorchFunctionMode

from humanoid_horizon.learning.exports import create_example_inputs
from humanoid_horizon.student.groups import STUDENT_GROUPS
from humanoid_horizon.student.state import State
from humanoid_horizon.utils.atomic_write import write_atomically

_NETWORK_CLASSES = {
    "mapping": "humanoid_horizon.student.mapping_student:MappingNetwork",
    "end_to_end": "humanoid_horizon.student.end_to_end:EndToEndNetwork",
}
"""By name, because importing timm for the second takes seconds."""


def make_network(architecture: str, **settings: Any) -> Any:
    """Return a student's network, which maps the observation groups and a state to an action and a state."""
    return pkgutil.resolve_name(_NETWORK_CLASSES[architecture])(**settings)


@symbolic_helper.parse_args("v", "i", "v", "v", "s", "b")
def _export_scatter_maximum(graph: Any, target: Any, dim: int, index: Any, source: Any, reduce: str, _: bool) -> Any:
    """Translate ``scatter_reduce``. The stock translation has a branch for scalars that ONNX Runtime cannot load."""
    return graph.op("ScatterElements", target, index, source, axis_i=dim, reduction_s={"amax": "max"}[reduce])


class _ExplicitFloatPromotion(TorchFunctionMode):
    """Casts a mask to float32 before arithmetic with a Python float, which a reloaded trace would do in float64."""

    def __torch_function__(self, function: Any, types: Any, args: tuple = (), kwargs: Any = None) -> Any:
        is_arithmetic = function.__name__.strip("_") in ("add", "sub", "rsub", "mul", "div")
        if is_arithmetic and any(isinstance(value, float) for value in args):
            args = tuple(value.float() if torch.is_tensor(value) else value for value in args)
        return function(*args, **(kwargs or {}))


class Student(nn.Module):
    """A deterministic policy that keeps a state for each environment, and clears it when an episode ends."""

    is_recurrent = True

    def __init__(self, cfg: Mapping[str, Any], description: Mapping[str, Any]) -> None:
        """``cfg`` has the arguments of :func:`make_network`, and ``description`` is the environment's."""
        super().__init__()
        self.cfg, self.description, self.network = dict(cfg), dict(description), make_network(**cfg)
        self.state: State = {}
        self.defers_onnx_export = False
        """Whether the caller will replace rsl_rl's ONNX export by :meth:`export_onnx`."""

    def get_state(self, body: torch.Tensor) -> State:
        """Return the current state of the environments in ``body``: zeros before the first step."""
        return self.state or {
            name: body.new_zeros(len(body), *shape) for name, shape in self.network.state_shapes.items()
        }

    @torch.no_grad()
    def forward(self, obs: Mapping[str, torch.Tensor]) -> torch.Tensor:
        action, self.state = self.network(*(obs[group] for group in STUDENT_GROUPS), self.get_state(obs["body"]))
        return action

    def reset(self, dones: torch.Tensor | None = None) -> None:
        """Clear the state of the environments in ``dones``, or of all."""
        if dones is None:
            self.state = {}
        elif len(indices := dones.nonzero()[:, 0]):
            self.state = {name: value.index_fill(0, indices, 0) for name, value in self.state.items()}

    @property
    def output_std(self) -> torch.Tensor:
        return torch.zeros(len(self.description["joint_names"]))

    def as_jit(self) -> nn.Module:
        """Return the module for rsl_rl's TorchScript export."""
        flat = FlatStudent(self)
        with (
            warnings.catch_warnings(action="ignore", category=torch.jit.TracerWarning),
            torch.no_grad(),
            _ExplicitFloatPromotion(),
        ):
            return ScriptStudent(torch.jit.trace(flat, flat.get_dummy_inputs(), check_trace=False), flat.description)

    def as_onnx(self, verbose: bool = False) -> nn.Module:
        """Return the module for rsl_rl's ONNX export."""
        return OnnxPlaceholder() if self.defers_onnx_export else OnnxStudent(self)

    def export_onnx(self, path: Path) -> None:
        """Write ONNX for one robot, by tracing. rsl_rl's exporter takes minutes for a mapping student."""
        module = OnnxStudent(self).eval()
        torch.onnx.register_custom_op_symbolic("aten::scatter_reduce", _export_scatter_maximum, 18)
        with write_atomically(path) as temporary_path, warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                module,
                tuple(batch[:1] for batch in module.get_dummy_inputs()),
                temporary_path,
                input_names=module.input_names,
                output_names=module.output_names,
                opset_version=18,
                dynamo=False,
            )


class FlatStudent(nn.Module):
    """A student whose state is one ``memory`` tensor. The description's ``memory`` lists its entries in order."""

    def __init__(self, student: Student) -> None:
        super().__init__()
        self.network = copy.deepcopy(student.network).cpu().eval().requires_grad_(False)
        self.state_shapes, self.input_shapes = self.network.state_shapes, student.description["input_shapes"]
        self.entry_sizes = [math.prod(shape) for shape in self.state_shapes.values()]
        memory = {"memory": list(self.state_shapes.items()), "memory_size": sum(self.entry_sizes)}
        self.description = json.dumps(student.description | memory)

    def forward(
        self, body: torch.Tensor, image: torch.Tensor, instruction: torch.Tensor, memory: torch.Tensor
    ) -> tuple[torch.Tensor, ...]:
        entries = zip(self.state_shapes.items(), memory.split(self.entry_sizes, dim=1), strict=True)
        action, state = self.network(
            body, image, instruction, {name: value.unflatten(1, shape) for (name, shape), value in entries}
        )
        return action.clamp(-1.0, 1.0), torch.cat([state[name].flatten(1) for name in self.state_shapes], dim=1)

    def get_dummy_inputs(self) -> tuple[torch.Tensor, ...]:
        """Return a batch of zeros for tracing."""
        shapes = (*(self.input_shapes[group] for group in STUDENT_GROUPS), [sum(self.entry_sizes)])
        return create_example_inputs(shapes)


class ScriptStudent(nn.Module):
    """A traced :class:`FlatStudent` with its description as JSON, which tracing alone would drop."""

    def __init__(self, traced: nn.Module, description: str) -> None:
        super().__init__()
        self.traced, self.description = traced, description

    def forward(
        self, body: torch.Tensor, image: torch.Tensor, instruction: torch.Tensor, memory: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        return self.traced(body, image, instruction, memory)


class OnnxStudent(FlatStudent):
    """A :class:`FlatStudent` with the description's bytes as a third output: rsl_rl's exporter writes no metadata."""

    input_names = [*STUDENT_GROUPS, "memory"]
    output_names = ["actions", "next_memory", "description"]

    def __init__(self, student: Student) -> None:
        super().__init__(student)
        self.description_bytes = nn.Buffer(torch.tensor(list(self.description.encode()), dtype=torch.uint8))

    def forward(
        self, body: torch.Tensor, image: torch.Tensor, instruction: torch.Tensor, memory: torch.Tensor
    ) -> tuple[torch.Tensor, ...]:
        return *super().forward(body, image, instruction, memory), self.description_bytes.clone()


class OnnxPlaceholder(nn.Module):
    """An empty graph for rsl_rl's exporter, which ``play`` always calls. Its output's name marks the file as ours."""

    input_names, output_names = ["memory"], ["description"]

    def forward(self, memory: torch.Tensor) -> torch.Tensor:
        return memory.clone()

    def get_dummy_inputs(self) -> tuple[torch.Tensor, ...]:
        return (torch.zeros(1),)
