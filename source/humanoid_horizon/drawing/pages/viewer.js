// Draws arrays of shapes (see drawing/primitives.py) with WebGL 2, in a shadow pass and a color pass.

const VERTEX_SHADER = `#version 300 es
layout(location = 0) in vec3 corner;
layout(location = 1) in vec3 direction;
uniform vec3 bodyPosition, center, halfExtents, eye;
uniform vec4 bodyQuat, shapeQuat;
uniform float radius;
uniform mat3 viewAxes, lightAxes;
uniform vec2 focalLength;
uniform float shadowMapRadius;
uniform bool isShadowPass;
out vec3 point, normal, lightPoint, toEye;
vec3 rotate(vec4 q, vec3 v) { return v + 2.0 * cross(q.xyz, cross(q.xyz, v) + q.w * v); }
void main() {
  point = bodyPosition + rotate(bodyQuat, center + rotate(shapeQuat, corner * halfExtents + radius * direction));
  normal = rotate(bodyQuat, rotate(shapeQuat, direction));
  toEye = eye - point;
  lightPoint = (point + (isShadowPass ? 0.0 : 0.012) * normal) * lightAxes * vec3(1, 1, -1) / shadowMapRadius;
  vec3 viewPoint = -toEye * viewAxes;
  gl_Position = isShadowPass ? vec4(lightPoint, 1) : vec4(viewPoint.xy * focalLength, -viewPoint.z - 0.2, -viewPoint.z);
}`;

// The lighting model of drawing/shading.py.
const FRAGMENT_SHADER = `#version 300 es
precision highp float;
in vec3 point, normal, lightPoint, toEye;
uniform vec3 color, checkerColor;
uniform mat3 lightAxes;
uniform float checkerSize, ambient, skyLight, headlight, sunlight;
uniform highp sampler2DShadow shadowMap;
out vec4 pixel;
void main() {
  vec3 n = normalize(normal);
  vec2 cell = floor(point.xy / checkerSize);
  float sunExposure = max(dot(n, lightAxes[2]), 0.0) * texture(shadowMap, lightPoint * 0.5 + vec3(0.5, 0.5, 0.4997));
  float brightness = ambient + skyLight * n.z + headlight * dot(n, normalize(toEye)) + sunlight * sunExposure;
  pixel = vec4(mix(color, checkerColor, mod(cell.x + cell.y, 2.0)) * brightness, 1);
}`;

const SHADOW_MAP_SIZE = 2048;
// A pose is a position and an xyzw quaternion.
const IDENTITY_POSE = [0, 0, 0, 0, 0, 0, 1];

// Return the right, up and backward axes, concatenated, of a view of the origin from the given direction.
function computeViewAxes(azimuth, elevation) {
  const [cosA, sinA, cosE, sinE] = [Math.cos(azimuth), Math.sin(azimuth), Math.cos(elevation), Math.sin(elevation)];
  return [-sinA, cosA, 0, -cosA * sinE, -sinA * sinE, cosE, cosA * cosE, sinA * cosE, sinE];
}

// A mesh is a list of triangles. A vertex is a corner of the unit box, and the direction in which the radius offsets it.
const VERTEX_LENGTH = 6;
const makeQuad = (makeVertex) => [[0, 0], [1, 0], [1, 1], [0, 0], [1, 1], [0, 1]].flatMap(([u, v]) => makeVertex(u, v));
const makeRange = (count) => [...Array(count).keys()];
const rollVector = (vector, shift) => makeRange(3).map((i) => vector[(i + shift) % 3]);
const BOX_MESH = makeRange(6).flatMap((face) => {
  const sign = face < 3 ? 1 : -1;
  return makeQuad((u, v) => [...rollVector([sign, 2 * u - 1, 2 * v - 1], face), ...rollVector([sign, 0, 0], face)]);
});
const [SECTOR_COUNT, CAP_RING_COUNT] = [20, 6];
const CAPSULE_MESH = makeRange((2 * CAP_RING_COUNT + 1) * SECTOR_COUNT).flatMap((cell) =>
  makeQuad((u, v) => {
    // Each cap has its own equator ring. The quads between these two rings form the cylinder.
    const ring = Math.floor(cell / SECTOR_COUNT) + v;
    const isUpperCap = ring > CAP_RING_COUNT;
    const azimuth = (2 * Math.PI * (cell + u)) / SECTOR_COUNT;
    const elevation = (Math.PI * (ring - CAP_RING_COUNT - (isUpperCap ? 1 : 0))) / (2 * CAP_RING_COUNT);
    return [0, 0, isUpperCap ? 1 : -1, ...computeViewAxes(azimuth, elevation).slice(6)];
  }),
);

// Return drawScene(groups, camera), or null without WebGL 2. A group is {shapes, pose}, where the pose is optional.
function createViewer(canvas, { columns, shading, aspectRatio, roomSize, floor, walls }) {
  const gl = canvas.getContext("webgl2", { preserveDrawingBuffer: true });
  if (!gl) return null;
  const program = gl.createProgram();
  for (const [type, source] of [[gl.VERTEX_SHADER, VERTEX_SHADER], [gl.FRAGMENT_SHADER, FRAGMENT_SHADER]]) {
    const shader = gl.createShader(type);
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  gl.useProgram(program);
  const uniforms = new Proxy({}, { get: (cache, name) => (cache[name] ??= gl.getUniformLocation(program, name)) });

  gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
  gl.bufferData(gl.ARRAY_BUFFER, new Float32Array([...BOX_MESH, ...CAPSULE_MESH]), gl.STATIC_DRAW);
  const [boxVertexCount, capsuleVertexCount] = [BOX_MESH.length / VERTEX_LENGTH, CAPSULE_MESH.length / VERTEX_LENGTH];
  const floatSize = Float32Array.BYTES_PER_ELEMENT;
  for (const attribute of [0, 1]) {
    gl.enableVertexAttribArray(attribute);
    gl.vertexAttribPointer(attribute, 3, gl.FLOAT, false, VERTEX_LENGTH * floatSize, 3 * attribute * floatSize);
  }

  function createDepthTexture(size) {
    const texture = gl.createTexture();
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.texStorage2D(gl.TEXTURE_2D, 1, gl.DEPTH_COMPONENT24, size, size);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_COMPARE_MODE, gl.COMPARE_REF_TO_TEXTURE);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
    return texture;
  }
  // The shadow pass may not read the texture that it writes, so it binds a placeholder.
  const [shadowMap, placeholderMap] = [createDepthTexture(SHADOW_MAP_SIZE), createDepthTexture(1)];
  const shadowFramebuffer = gl.createFramebuffer();
  gl.bindFramebuffer(gl.FRAMEBUFFER, shadowFramebuffer);
  gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.DEPTH_ATTACHMENT, gl.TEXTURE_2D, shadowMap, 0);
  gl.enable(gl.DEPTH_TEST);
  gl.clearColor(...shading.skyColor, 1);
  for (const name of ["checkerSize", "ambient", "skyLight", "headlight", "sunlight"]) {
    gl.uniform1f(uniforms[name], shading[name]);
  }
  gl.uniform1f(uniforms.shadowMapRadius, Math.hypot(...roomSize) / 2 + 2);
  const floorGroup = { shapes: floor, checkerColor: shading.floorColors[1] };

  // Draw into the shadow map's framebuffer or, if framebuffer is null, into the canvas.
  function drawPass(groups, framebuffer, width, height) {
    gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
    gl.bindTexture(gl.TEXTURE_2D, framebuffer ? placeholderMap : shadowMap);
    gl.uniform1i(uniforms.isShadowPass, framebuffer ? 1 : 0);
    gl.viewport(0, 0, width, height);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    for (const { shapes, pose = IDENTITY_POSE, checkerColor } of groups) {
      gl.uniform3fv(uniforms.bodyPosition, pose, 0, 3);
      gl.uniform4fv(uniforms.bodyQuat, pose, 3, 4);
      for (const shape of shapes) {
        const color = shape.slice(columns.red, columns.blue + 1);
        gl.uniform3fv(uniforms.center, shape, columns.x, 3);
        gl.uniform4fv(uniforms.shapeQuat, shape, columns.quatX, 4);
        gl.uniform3fv(uniforms.halfExtents, shape, columns.halfX, 3);
        gl.uniform3fv(uniforms.color, color);
        gl.uniform3fv(uniforms.checkerColor, checkerColor ?? color);
        gl.uniform1f(uniforms.radius, shape[columns.radius]);
        if (shape[columns.radius] > 0) gl.drawArrays(gl.TRIANGLES, boxVertexCount, capsuleVertexCount);
        else gl.drawArrays(gl.TRIANGLES, 0, boxVertexCount);
      }
    }
  }

  return function drawScene(groups, { target, distance, azimuth, elevation, fieldOfView }) {
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((n) => Math.round(n * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const viewAxes = computeViewAxes(azimuth, elevation);
    const eye = target.map((value, i) => value + distance * viewAxes[6 + i]);
    // The camera was fitted to an image of aspectRatio, so a narrower canvas zooms out.
    const focalLength = Math.min(1, width / height / aspectRatio) / Math.tan(fieldOfView / 2);
    gl.uniform3fv(uniforms.eye, eye);
    gl.uniform2f(uniforms.focalLength, (focalLength * height) / width, focalLength);
    gl.uniformMatrix3fv(uniforms.viewAxes, false, viewAxes);
    gl.uniformMatrix3fv(uniforms.lightAxes, false, computeViewAxes(azimuth + shading.sunAzimuth, shading.sunElevation));
    // The test of cull_near_walls in drawing/primitives.py.
    const farWalls = walls.filter(({ [columns.x]: x, [columns.y]: y }) => (eye[0] - x) * x + (eye[1] - y) * y < 0);
    drawPass(groups, shadowFramebuffer, SHADOW_MAP_SIZE, SHADOW_MAP_SIZE);
    drawPass([...groups, { shapes: farWalls }, floorGroup], null, width, height);
  };
}
