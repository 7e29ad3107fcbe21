"""What ``play`` shows of a mapping student: its status on the console and, in viser, its image, map and a text box."""

import math
import queue
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageDraw

from humanoid_horizon.student.mapping import FAR_AWAY
from humanoid_horizon.student.observations import get_observation_term
from humanoid_horizon.student.policy import Student
from humanoid_horizon.student.state import State, Status
from humanoid_horizon.utils.se2 import angle_to_direction, transform_from_local

_MAP_PIXELS, _MAP_HALF_SIZE = 384, 5.0
_STATUS_MESSAGES = {
    Status.SCANNING: "Looking around for the {object} and the {landmark}",
    Status.EXPLORING: "Walking to another viewpoint",
    Status.APPROACHING: "Fetching the {object}",
    Status.CARRYING: "Carrying the {object} to the {landmark}",
    Status.PLACED: "Put down the {object}",
    Status.NOT_FOUND: "Not acting: did not find both the {object} and the {landmark} in this room",
    Status.UNKNOWN_OBJECT: "Not acting: the instruction names no movable object that the student knows",
    Status.UNKNOWN_LANDMARK: "Not acting: the instruction names no furniture that the student knows",
    Status.UNKNOWN_REQUEST: "Not acting: the instruction asks for no placement that the student knows",
}


def describe_status(student: Student) -> str:
    """Return a sentence about what ``student`` is doing in the first environment."""
    names = {
        role: student.network.categories[int(student.state[f"{role}_match"][0].argmax())].name.replace("_", " ")
        for role in ("object", "landmark")
    }
    return _STATUS_MESSAGES[Status(int(student.state["status"][0]))].format(**names)


def draw_map(state: State) -> np.ndarray:
    """Return an RGB image of the first environment's map, centered on the robot.

    The object is orange, the landmark blue, the goal green, and other items and the walls are grey.
    """
    row = {name: value[0].cpu() for name, value in state.items()}
    image = Image.new("RGB", (_MAP_PIXELS, _MAP_PIXELS), "white")
    canvas, corners = ImageDraw.Draw(image), torch.tensor([[1.0, 1], [1, -1], [-1, -1], [-1, 1]])

    def convert_to_pixels(points: torch.Tensor) -> list[float]:
        offsets = (points[:, :2] - row["pose"][:2]) * torch.tensor([1, -1]) / _MAP_HALF_SIZE
        return ((offsets + 1) * _MAP_PIXELS / 2).flatten().tolist()

    def draw_box(box: torch.Tensor, **style: Any) -> None:
        if box[:2].abs().max() < FAR_AWAY / 2:
            canvas.polygon(convert_to_pixels(transform_from_local(box[[0, 1, 6]], corners * box[3:5])), **style)

    for box in row["obstacles"]:
        draw_box(box, fill="lightgrey", outline="grey")
    if Status.APPROACHING <= row["status"] <= Status.PLACED:
        draw_box(row["obstacles"][row["landmark_slot"].argmax()], fill="cornflowerblue")
        draw_box(torch.cat([row["goal"][:3], row["object_box"][3:6], row["goal"][3:]]), outline="green", width=3)
        draw_box(row["object_box"], fill="orange")
    if Status.EXPLORING <= row["status"] <= Status.CARRYING:
        canvas.line(convert_to_pixels(row["path"]), fill="purple", width=2)
    outline = 0.22 * angle_to_direction(torch.tensor([[0], [0.8 * math.pi], [-0.8 * math.pi]]))
    canvas.polygon(convert_to_pixels(transform_from_local(row["pose"], outline)), fill="black")
    return np.asarray(image)


class StudentPanel:
    """The student's part of the viser page. Instructions arrive on viser's thread, and are applied in the next step."""

    def __init__(self, server: Any) -> None:
        self.typed_instructions: queue.SimpleQueue[str] = queue.SimpleQueue()
        blank = np.zeros((2, 2, 3), np.uint8)
        with server.gui.add_folder("Student", order=-1):
            self.text_box = server.gui.add_text("Instruction", "", multiline=True)
            self.send_button = server.gui.add_button("Send")
            # Disabled text boxes show their value literally, unlike Markdown.
            self.instruction = server.gui.add_text("Following", "", multiline=True, disabled=True)
            self.status = server.gui.add_text("Status", "", multiline=True, disabled=True)
            self.camera = server.gui.add_image(blank, label="Head camera")
            self.map = server.gui.add_image(blank, label="Map: object orange, landmark blue, goal green")
        self.send_button.on_click(lambda _: self.typed_instructions.put(self.text_box.value))

    def show(self, instruction: str, status: str, image: torch.Tensor, state: State) -> None:
        """Show the first environment's ``image`` (C, H, W) in [-1, 1], and the map in ``state``."""
        self.instruction.value, self.status.value = instruction, status
        self.camera.image = (127.5 * (image.expand(3, -1, -1).permute(1, 2, 0) + 1)).byte().cpu().numpy()
        self.map.image = draw_map(state)


class StudentMonitor:
    """A forward hook of a student that reports on the first environment and passes typed instructions to it."""

    def __init__(self, env: Any) -> None:
        self.instruction_term, self._last_status = get_observation_term(env, "instruction"), ""
        self.panel: StudentPanel | None = None
        for visualizer in env.sim.visualizers:
            if hasattr(visualizer, "server"):
                # The panel shows the camera, so the page's background is free for the room.
                self.panel, visualizer.cfg.streaming_view = StudentPanel(visualizer.server), False

    def __call__(self, student: Student, inputs: tuple[Mapping[str, torch.Tensor]], action: torch.Tensor) -> None:
        (obs,), status = inputs, describe_status(student)
        if status != self._last_status:
            print(f"[INFO]: {status}")
            self._last_status = status
        if self.panel and obs["body"][0, -1] > 0:
            self.panel.show(self.instruction_term.texts[0], status, obs["image"][0], student.state)
        if self.panel and not self.panel.typed_instructions.empty():
            text = self.panel.typed_instructions.get()
            if text.strip():
                self.instruction_term.typed_texts[0] = text
                student.state["instruction_key"][0] = 0  # The same sentence again also begins a new stage.


def attach_monitor(student: Student, env: Any) -> StudentMonitor:
    """Report on ``student`` after each of its steps in ``env``."""
    monitor = StudentMonitor(env)
    student.register_forward_hook(monitor)
    return monitor
