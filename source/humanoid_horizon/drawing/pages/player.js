// The playback clock, the camera and the controls of the replay page. drawing/replay_page.py builds `data`.

const POSE_LENGTH = IDENTITY_POSE.length;
// Playback does not skip ahead by more than this after the tab was in the background.
const MAX_ELAPSED_SECONDS = 0.5;

const poses = new Float32Array(Uint8Array.from(atob(data.poses), (character) => character.charCodeAt(0)).buffer);
const [firstFrame, lastFrame] = [data.firstFrame, data.firstFrame + data.stage.length - 1];
const drawScene = createViewer($("view"), data.viewer);
const clamp = (value, min, max) => Math.min(Math.max(value, min), max);
let camera = structuredClone(data.overviewCamera);
let [frame, isPlaying, needsRedraw, previousTimestamp] = [firstFrame, true, true, null];

// Return the pose of a body at the current frame, which is fractional during playback.
function interpolatePose(bodyIndex) {
  const [from, to] = [Math.floor(frame), Math.ceil(frame)].map((frameIndex) => {
    const offset = POSE_LENGTH * ((frameIndex - firstFrame) * data.bodyShapes.length + bodyIndex);
    return poses.subarray(offset, offset + POSE_LENGTH);
  });
  const quatSign = [3, 4, 5, 6].reduce((sum, i) => sum + from[i] * to[i], 0) < 0 ? -1 : 1;
  const pose = from.map((value, i) => value + (frame % 1) * ((i < 3 ? 1 : quatSign) * to[i] - value));
  const quatNorm = Math.hypot(...pose.subarray(3));
  return pose.map((value, i) => (i < 3 ? value : value / quatNorm));
}

function renderFrame() {
  const frameIndex = Math.floor(frame);
  const stage = data.stage[frameIndex - firstFrame];
  $("timeline").value = frameIndex;
  $("play").textContent = isPlaying ? "Pause" : "Play";
  $("clock").textContent = `${(frameIndex / data.fps).toFixed(1)} s, frame ${frameIndex} of ${lastFrame}`;
  $("caption").textContent = drawScene
    ? data.captions[stage]
    : "This browser does not support WebGL 2. Use replay --out episode.mp4.";
  const bodies = data.bodyShapes.map((shapes, bodyIndex) => ({ shapes, pose: interpolatePose(bodyIndex) }));
  const [rootX, rootY] = bodies[0].pose;
  if ($("follow").checked) camera.target = [rootX, rootY, data.followCamera.target[2]];
  drawScene?.([...bodies, { shapes: data.furniture }, { shapes: data.goals[stage] }], camera);
}

function updateAnimation(timestamp) {
  if (isPlaying) {
    const elapsedSeconds = Math.min((timestamp - (previousTimestamp ?? timestamp)) / 1000, MAX_ELAPSED_SECONDS);
    frame = Math.min(frame + elapsedSeconds * data.fps * $("speed").value, lastFrame);
    [isPlaying, needsRedraw] = [frame < lastFrame, true];
  }
  if (needsRedraw) renderFrame();
  [previousTimestamp, needsRedraw] = [timestamp, false];
  requestAnimationFrame(updateAnimation);
}

function seekToFrame(frameIndex) {
  [frame, isPlaying] = [clamp(frameIndex, firstFrame, lastFrame), false];
}

function togglePlayback() {
  if (!isPlaying && frame === lastFrame) frame = firstFrame;
  isPlaying = !isPlaying;
}

// Switch to the follow camera or the overview camera, and keep the current azimuth.
function resetCamera() {
  camera = { ...structuredClone($("follow").checked ? data.followCamera : data.overviewCamera), azimuth: camera.azimuth };
}

// Register a listener after which the frame is redrawn. The element may be null.
function addListener(element, type, handleEvent) {
  const listener = (event) => {
    handleEvent(event);
    needsRedraw = true;
  };
  element?.addEventListener(type, listener, { passive: false });
}

addListener($("play"), "click", togglePlayback);
addListener($("timeline"), "input", () => seekToFrame(+$("timeline").value));
for (const button of document.querySelectorAll("[data-frame]")) {
  addListener(button, "click", () => seekToFrame(+button.dataset.frame));
}
addListener($("episodes"), "change", () => (location.search = new URLSearchParams({ episode: $("episodes").value })));
// The back/forward cache restores the menu with the option that navigated away from this page.
addListener(window, "pageshow", () => {
  for (const option of $("episodes")?.options ?? []) option.selected = option.defaultSelected;
});
addListener($("follow"), "change", resetCamera);
addListener(window, "resize", () => {});
// These keys take precedence over the focused control. Enter still activates a button, and ↑ and ↓ change a menu.
addListener(window, "keydown", (event) => {
  const stepCount = event.shiftKey ? 10 : 1;
  const action = {
    arrowleft: () => seekToFrame(Math.floor(frame) - stepCount),
    arrowright: () => seekToFrame(Math.floor(frame) + stepCount),
    " ": togglePlayback,
    f: () => $("follow").click(),
  }[event.key.toLowerCase()];
  if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  action();
});
addListener(window, "keyup", (event) => event.key === " " && event.preventDefault());
addListener($("view"), "pointerdown", (event) => $("view").setPointerCapture(event.pointerId));
addListener($("view"), "pointermove", ({ buttons, shiftKey, movementX, movementY }) => {
  if (buttons && shiftKey) {
    const [cos, sin, metresPerPixel] = [Math.cos(camera.azimuth), Math.sin(camera.azimuth), camera.distance / 1000];
    camera.target[0] += metresPerPixel * (sin * movementX - cos * movementY);
    camera.target[1] -= metresPerPixel * (cos * movementX + sin * movementY);
  } else if (buttons) {
    camera.azimuth -= movementX / 200;
    camera.elevation = clamp(camera.elevation + movementY / 200, 0.02, Math.PI / 2);
  }
});
addListener($("view"), "wheel", (event) => {
  event.preventDefault();
  camera.distance = clamp(camera.distance * Math.exp(event.deltaY / 1000), 1, 4 * data.overviewCamera.distance + 20);
});
resetCamera();
requestAnimationFrame(updateAnimation);
