"""Isaac Lab's Warp renderer, with a faster CPU implementation that gives the same images."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from isaaclab_newton.renderers.newton_warp_renderer import NewtonWarpRenderer
from newton import GeoType

from humanoid_horizon.physics.camera.raycast import BOX, CAPSULE, SPHERE, render_images
from humanoid_horizon.physics.solver import count_available_cores

_SHAPE_KINDS = {GeoType.BOX: BOX, GeoType.SPHERE: SPHERE, GeoType.CAPSULE: CAPSULE}
_UNSUPPORTED = -1
_CAMERAS_PER_CHUNK = 16


class FastWarpRenderer(NewtonWarpRenderer):
    """Renders color and depth of boxes, spheres and capsules under the default light. Other cases use the parent."""

    def initialize(self) -> None:
        super().initialize()
        model, cfg = self.backend.model, self.cfg
        self._shape_kinds = np.array([_SHAPE_KINDS.get(kind, _UNSUPPORTED) for kind in model.shape_type.numpy()])
        visible = model.bvh_shape_enabled.numpy()[: model.bvh_shape_count_enabled].astype(np.int64)
        worlds = model.shape_world.numpy()[visible]
        counts = np.bincount(worlds[worlds >= 0], minlength=model.world_count)
        has_default_lighting = cfg.create_default_light and cfg.enable_ambient_lighting and not cfg.enable_shadows
        has_only_primitives = (self._shape_kinds[visible] != _UNSUPPORTED).all() and not model.particle_count
        is_supported_model = has_only_primitives and counts.min() == counts.max()
        self._camera_shapes = None
        if model.device.is_cpu and has_default_lighting and is_supported_model:
            world_shapes = visible[worlds >= 0][worlds[worlds >= 0].argsort(kind="stable")].reshape(len(counts), -1)
            self._camera_shapes = np.hstack([world_shapes, np.tile(visible[worlds < 0], (len(counts), 1))])

    def _launch_render(self, render_data: Any) -> None:
        outputs, model, camera_shapes = render_data.outputs, self.backend.model, self._camera_shapes
        requested = {name for name, array in vars(outputs).items() if array is not None}
        is_supported_request = requested <= {"color_image", "forward_depth_image"} and render_data._distortion is None
        if camera_shapes is None or not is_supported_request or render_data.far_clip is None:
            return super()._launch_render(render_data)
        shape = (len(camera_shapes), render_data.height, render_data.width)
        colors, depths = (
            np.empty(shape, dtype) if array is None else array.numpy()[:, 0]
            for array, dtype in ((outputs.color_image, np.uint32), (outputs.forward_depth_image, np.float32))
        )
        rays, cameras = (
            render_data.camera_rays.numpy()[0, :, :, 1].astype(float),
            render_data.camera_transforms.numpy()[0],
        )
        ray_slopes = (-rays[0, :, 0] / rays[0, :, 2], -rays[:, 0, 1] / rays[:, 0, 2])
        far_depths = (-render_data.far_clip * rays[..., 2]).astype(np.float32)
        colors[:], depths[:] = render_data.clear_color, far_depths
        shapes = (model.bvh_shape_world_transforms.numpy(), model.shape_scale.numpy(), model.shape_color.numpy())

        def render_chunk(first: int) -> None:
            rows = slice(first, first + _CAMERAS_PER_CHUNK)
            render_images(
                colors[rows], depths[rows], cameras[rows], ray_slopes, camera_shapes[rows], *shapes, self._shape_kinds
            )

        with ThreadPoolExecutor(count_available_cores()) as pool:
            list(pool.map(render_chunk, range(0, len(camera_shapes), _CAMERAS_PER_CHUNK)))
        if "forward_depth_image" in requested:
            depths[depths == far_depths] = 0.0
            render_data._copy_plane_depth()
            render_data._apply_depth_clipping(self.cfg.depth_clipping_behavior)
