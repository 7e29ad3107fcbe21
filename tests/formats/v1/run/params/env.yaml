class_type: isaaclab.envs.manager_based_rl_env:ManagerBasedRLEnv
sim:
  device: cpu
  dt: 0.03333333333333333
  gravity: !!python/tuple
  - 0.0
  - 0.0
  - -9.81
  physics_prim_path: /physicsScene
  physics_material:
    func: isaaclab.sim.spawners.materials.physics_materials:spawn_rigid_body_material
    static_friction: 0.5
    dynamic_friction: 0.5
    restitution: 0.0
    density: null
    _usd_applied_schema: null
    _usd_field_exceptions: {}
    _usd_namespace: physics
  use_fabric: true
  render_interval: 1
  enable_scene_query_support: false
  use_newton_actuators: true
  physics:
    class_type: humanoid_horizon.physics.manager:NewtonThreadedMuJoCoManager
    launcher_type: null
    deterministic: false
    num_substeps: 2
    collision_decimation: 0
    debug_mode: false
    use_cuda_graph: true
    deterministic_mode: not_guaranteed
    solver_cfg:
      class_type: humanoid_horizon.physics.manager:NewtonThreadedMuJoCoManager
      solver_type: mujoco_warp
      njmax: 292
      nconmax: 88
      iterations: 12
      ls_iterations: 12
      solver: newton
      integrator: euler
      use_mujoco_cpu: false
      disable_contacts: false
      disable_sensors: false
      default_actuator_gear: null
      actuator_gears: null
      update_data_interval: 1
      save_to_mjcf: null
      impratio: 2.0
      cone: elliptic
      ccd_iterations: 35
      enable_multiccd: false
      ls_parallel: false
      use_mujoco_contacts: true
      tolerance: 0.0001
      num_threads: null
    soft_contact_cfg: null
    collision_cfg: null
    default_shape_cfg:
      margin: 0.0
      gap: 0.0
      ke: 865.0519031141868
      kd: 58.8235294117647
      mu: 1.0
    load_visual_shapes: null
    bvh_constructor_geometry: cubql
    bvh_constructor_scene: sah
    bvh_constructor_gaussian: cubql
  create_stage_in_memory: false
  logging_level: WARNING
  save_logs_to_file: true
  log_dir: null
  visualizer_cfgs: []
  default_visualizer_cfg:
    class_type: isaaclab_visualizers.viser.viser_visualizer:ViserVisualizer
    cloning_contexts: !!python/tuple
    - isaaclab_newton.cloner:NewtonReplicateContext
    eye: !!python/tuple
    - 1.5
    - -3.0
    - 9.0
    lookat: !!python/tuple
    - 0
    - 0
    - 0.3
    focal_length: 12.0
    background_color: !!python/tuple
    - 0.3
    - 0.55
    - 0.82
    streaming_view: false
    streaming_sensor_prim_path: null
    streaming_cam_target_prim_path: null
    streaming_cam_eye: !!python/tuple
    - 4.0
    - -4.0
    - 3.0
    streaming_cam_renderer_cfg:
      class_type: isaaclab_newton.renderers.newton_warp_renderer:NewtonWarpRenderer
      renderer_type: newton_warp
      launcher_type: null
      cloning_contexts: !!python/tuple
      - isaaclab_newton.cloner:NewtonReplicateContext
      use_cuda_graph: true
      enable_textures: true
      enable_shadows: false
      enable_ambient_lighting: true
      enable_backface_culling: false
      max_distance: 1000.0
      depth_clipping_behavior: none
      create_default_light: true
      semantic_filter: '*:*'
      colorize_semantic_segmentation: true
      colorize_instance_segmentation: true
      semantic_segmentation_mapping: {}
      render_order: tiled
      tile_rendering_width: 8
      tile_rendering_height: 8
      kernel_block_dim: 64
    streaming_envs: 32
    streaming_gt_types: !!python/tuple
    - rgb
    streaming_depth_min: 0.1
    streaming_depth_max: 10.0
    max_visible_envs: null
    visible_env_indices:
    - 0
    randomly_sample_visible_envs: true
    enable_markers: true
    enable_live_plots: true
    live_plots_update_interval: 5
    visualizer_type: viser
    tiled_cam_view: null
    tiled_cam_num: null
    tiled_cam_env_indices: null
    tiled_cam_prim_path: null
    tiled_cam_eye: null
    tiled_cam_target_prim_path: null
    port: 8080
    bind_address: 127.0.0.1
    display_address: localhost
    open_browser: false
    verbose: true
    share: false
    record_to_viser: null
    show_particles: true
ui_window_class_type: isaaclab.envs.ui.manager_based_rl_env_window:ManagerBasedRLEnvWindow
seed: 7
decimation: 1
scene:
  class_type: isaaclab.scene.interactive_scene:InteractiveScene
  num_envs: 4
  env_spacing: 0.0
  lazy_sensor_update: true
  replicate_physics: true
  filter_collisions: true
  clone_in_fabric: false
  clone_cfg:
    clone_strategy: isaaclab.cloner.cloner_strategies:sequential
    clone_combinations: []
    clone_template: /World/envs/env_{}
    replicate_physics: true
  floor:
    class_type: isaaclab.assets.asset:Asset
    cloning_contexts: null
    prim_path: /World/Floor
    spawn:
      func: humanoid_horizon.tasks.spawners:spawn_floor
      visible: true
      semantic_tags: null
      copy_from_source: true
      spawn_path: /World/Floor
    init_state:
      pos: !!python/tuple
      - 0.0
      - 0.0
      - 0.0
      rot: !!python/tuple
      - 0.0
      - 0.0
      - 0.0
      - 1.0
    collision_group: -1
    debug_vis: false
    disable_shape_checks: null
  light:
    class_type: isaaclab.assets.asset:Asset
    cloning_contexts: null
    prim_path: /World/Light
    spawn:
      func: isaaclab.sim.spawners.lights.lights:spawn_light
      visible: true
      semantic_tags: null
      copy_from_source: true
      spawn_path: /World/Light
      prim_type: DomeLight
      color: !!python/tuple
      - 1.0
      - 1.0
      - 1.0
      enable_color_temperature: false
      color_temperature: 6500.0
      normalize: false
      exposure: 0.0
      intensity: 1500.0
      texture_file: null
      texture_format: automatic
      visible_in_primary_ray: true
    init_state:
      pos: !!python/tuple
      - 0.0
      - 0.0
      - 0.0
      rot: !!python/tuple
      - 0.0
      - 0.0
      - 0.0
      - 1.0
    collision_group: 0
    debug_vis: false
    disable_shape_checks: null
  robot:
    class_type: isaaclab.assets.articulation.articulation:Articulation
    cloning_contexts: null
    prim_path: /World/envs/env_[^/]+/Robot
    spawn:
      func: humanoid_horizon.tasks.spawners:spawn_humanoid
      visible: true
      semantic_tags: null
      copy_from_source: true
      spawn_path: /World/envs/env_0/Robot
      gimbals: false
      activate_contact_sensors: true
    init_state:
      pos: !!python/tuple
      - 0.0
      - 0.0
      - 3.5
      rot: !!python/tuple
      - 0.0
      - 0.0
      - 0.0
      - 1.0
      lin_vel: !!python/tuple
      - 0.0
      - 0.0
      - 0.0
      ang_vel: !!python/tuple
      - 0.0
      - 0.0
      - 0.0
      joint_pos:
        .*: 0.0
      joint_vel:
        .*: 0.0
    collision_group: 0
    debug_vis: false
    disable_shape_checks: null
    articulation_root_prim_path: null
    soft_joint_pos_limit_factor: 1.0
    joint_ordering:
    - abdomen:0
    - abdomen:1
    - abdomen:2
    - neck:0
    - neck:1
    - neck:2
    - right_shoulder:0
    - right_shoulder:1
    - right_shoulder:2
    - right_elbow
    - left_shoulder:0
    - left_shoulder:1
    - left_shoulder:2
    - left_elbow
    - right_hip:0
    - right_hip:1
    - right_hip:2
    - right_knee
    - right_ankle:0
    - right_ankle:1
    - right_ankle:2
    - left_hip:0
    - left_hip:1
    - left_hip:2
    - left_knee
    - left_ankle:0
    - left_ankle:1
    - left_ankle:2
    body_ordering:
    - pelvis
    - torso
    - head
    - right_upper_arm
    - right_lower_arm
    - right_hand
    - left_upper_arm
    - left_lower_arm
    - left_hand
    - right_thigh
    - right_shin
    - right_foot
    - left_thigh
    - left_shin
    - left_foot
    actuators:
      drives:
        class_type: isaaclab.actuators.actuator_pd:ImplicitActuator
        joint_names_expr:
        - .*
        actuator_effort_limit: null
        actuator_velocity_limit: null
        joint_effort_limit:
          abdomen.*: 200
          neck.*: 50
          right_shoulder.*: 100
          right_elbow.*: 70
          left_shoulder.*: 100
          left_elbow.*: 70
          right_hip.*: 200
          right_knee.*: 150
          right_ankle.*: 90
          left_hip.*: 200
          left_knee.*: 150
          left_ankle.*: 90
        joint_velocity_limit: null
        effort_limit_sim: null
        velocity_limit_sim: null
        stiffness:
          abdomen.*: 1000
          neck.*: 100
          right_shoulder.*: 400
          right_elbow.*: 300
          left_shoulder.*: 400
          left_elbow.*: 300
          right_hip.*: 500
          right_knee.*: 500
          right_ankle.*: 400
          left_hip.*: 500
          left_knee.*: 500
          left_ankle.*: 400
        damping:
          abdomen.*: 60
          neck.*: 6
          right_shoulder.*: 24
          right_elbow.*: 18
          left_shoulder.*: 24
          left_elbow.*: 18
          right_hip.*: 30
          right_knee.*: 30
          right_ankle.*: 24
          left_hip.*: 30
          left_knee.*: 30
          left_ankle.*: 24
        armature:
          abdomen.*: 1.02
          neck.*: 0.11
          right_shoulder.*: 0.42000000000000004
          right_elbow.*: 0.31
          left_shoulder.*: 0.42000000000000004
          left_elbow.*: 0.31
          right_hip.*: 0.52
          right_knee.*: 0.52
          right_ankle.*: 0.41000000000000003
          left_hip.*: 0.52
          left_knee.*: 0.52
          left_ankle.*: 0.41000000000000003
        friction: null
        dynamic_friction: null
        viscous_friction: null
        effort_limit: null
        velocity_limit: null
    actuator_value_resolution_debug_print: false
  room:
    class_type: isaaclab.assets.asset:Asset
    cloning_contexts: null
    prim_path: /World/envs/env_[^/]+/Room
    spawn:
      func: humanoid_horizon.tasks.spawners:spawn_room
      visible: true
      semantic_tags: null
      copy_from_source: true
      spawn_path: /World/envs/env_0/Room
      fixed:
      - - 3.015000104904175
        - 0.0
        - 1.100000023841858
        - 0.10000000149011612
        - 3.6649999618530273
        - 1.100000023841858
        - 0.0
        - 0.8799999952316284
        - 0.8600000143051147
        - 0.8199999928474426
      - - -3.015000104904175
        - 0.0
        - 1.100000023841858
        - 0.10000000149011612
        - 3.6649999618530273
        - 1.100000023841858
        - 0.0
        - 0.8799999952316284
        - 0.8600000143051147
        - 0.8199999928474426
      - - 0.0
        - 3.565000057220459
        - 1.100000023841858
        - 2.9149999618530273
        - 0.10000000149011612
        - 1.100000023841858
        - 0.0
        - 0.8799999952316284
        - 0.8600000143051147
        - 0.8199999928474426
      - - 0.0
        - -3.565000057220459
        - 1.100000023841858
        - 2.9149999618530273
        - 0.10000000149011612
        - 1.100000023841858
        - 0.0
        - 0.8799999952316284
        - 0.8600000143051147
        - 0.8199999928474426
      - - 0.0
        - 0.0
        - 20.0
        - 9.999999747378752e-05
        - 9.999999747378752e-05
        - 9.999999747378752e-05
        - 0.0
        - 0.0
        - 0.0
        - 0.0
      - - 0.0
        - 0.0
        - 20.0
        - 9.999999747378752e-05
        - 9.999999747378752e-05
        - 9.999999747378752e-05
        - 0.0
        - 0.0
        - 0.0
        - 0.0
      - - 0.0
        - 0.0
        - 20.0
        - 9.999999747378752e-05
        - 9.999999747378752e-05
        - 9.999999747378752e-05
        - 0.0
        - 0.0
        - 0.0
        - 0.0
      parts:
      - - - 0.0
          - 0.0
          - 0.0
          - 0.2199999988079071
          - 0.1899999976158142
          - 0.19499999284744263
          - 0.0
          - 0.4300000071525574
          - 0.5099999904632568
          - 0.49000000953674316
      - - - 0.0
          - 0.0
          - 0.0
          - 0.1899999976158142
          - 0.2150000035762787
          - 0.17000000178813934
          - 0.0
          - 0.7099999785423279
          - 0.7900000214576721
          - 0.699999988079071
      masses:
      - - 3.0999999046325684
        - 0.0
        - 0.0
        - 0.0
        - 0.07659583538770676
        - 0.08731666952371597
        - 0.0893058329820633
        - -0.0
        - 0.7071067811865475
        - -0.7071067811865475
        - 0.0
      - - 6.300000190734863
        - 0.0
        - 0.0
        - 0.0
        - 0.13650000095367432
        - 0.15776249766349792
        - 0.17288249731063843
        - 0.7071067811865475
        - -0.7071067811865475
        - -0.0
        - 0.0
    init_state:
      pos: !!python/tuple
      - 0.0
      - 0.0
      - 0.0
      rot: !!python/tuple
      - 0.0
      - 0.0
      - 0.0
      - 1.0
    collision_group: 0
    debug_vis: false
    disable_shape_checks: null
  objects:
    class_type: isaaclab.assets.rigid_object_collection.rigid_object_collection:RigidObjectCollection
    rigid_objects:
      object_0:
        class_type: isaaclab.assets.rigid_object.rigid_object:RigidObject
        cloning_contexts: null
        prim_path: /World/envs/env_[^/]+/Room/Object_00
        spawn: null
        init_state:
          pos: !!python/tuple
          - 0.0
          - 0.0
          - 0.0
          rot: !!python/tuple
          - 0.0
          - 0.0
          - 0.0
          - 1.0
          lin_vel: !!python/tuple
          - 0.0
          - 0.0
          - 0.0
          ang_vel: !!python/tuple
          - 0.0
          - 0.0
          - 0.0
        collision_group: 0
        debug_vis: false
        disable_shape_checks: null
      object_1:
        class_type: isaaclab.assets.rigid_object.rigid_object:RigidObject
        cloning_contexts: null
        prim_path: /World/envs/env_[^/]+/Room/Object_01
        spawn: null
        init_state:
          pos: !!python/tuple
          - 0.0
          - 0.0
          - 0.0
          rot: !!python/tuple
          - 0.0
          - 0.0
          - 0.0
          - 1.0
          lin_vel: !!python/tuple
          - 0.0
          - 0.0
          - 0.0
          ang_vel: !!python/tuple
          - 0.0
          - 0.0
          - 0.0
        collision_group: 0
        debug_vis: false
        disable_shape_checks: null
    prim_path: /World/envs/env_0/Room/Objects
  contacts:
    class_type: isaaclab.sensors.contact_sensor.contact_sensor:ContactSensor
    cloning_contexts: !!python/tuple []
    prim_path: /World/envs/env_[^/]+/Robot/(pelvis|torso|head|right_upper_arm|right_lower_arm|right_hand|left_upper_arm|left_lower_arm|left_hand|right_thigh|right_shin|right_foot|left_thigh|left_shin|left_foot)
    update_period: 0.0
    debug_vis: false
    track_pose: false
    track_contact_points: false
    track_friction_forces: false
    max_contact_data_count_per_prim: null
    track_air_time: false
    force_threshold: null
    history_length: 0
    filter_prim_paths_expr:
    - /World/envs/env_[^/]+/Room/Object_00
    - /World/envs/env_[^/]+/Room/Object_01
    sensor_shape_prim_expr: []
    filter_shape_prim_expr: []
    visualizer_cfg:
      prim_path: /Visuals/ContactSensor
      markers:
        contact:
          func: isaaclab.sim.spawners.shapes.shapes:spawn_sphere
          visible: true
          semantic_tags: null
          copy_from_source: true
          spawn_path: null
          mass_props: null
          mass_props_create_if_missing: false
          rigid_props: null
          collision_props: null
          activate_contact_sensors: false
          visual_material_path: material
          visual_material:
            func: isaaclab.sim.spawners.materials.visual_materials:spawn_preview_surface
            visible: true
            semantic_tags: null
            copy_from_source: true
            spawn_path: null
            diffuse_color: !!python/tuple
            - 1.0
            - 0.0
            - 0.0
            emissive_color: !!python/tuple
            - 0.0
            - 0.0
            - 0.0
            roughness: 0.5
            metallic: 0.0
            opacity: 1.0
          physics_material_path: material
          physics_material: null
          radius: 0.02
        no_contact:
          func: isaaclab.sim.spawners.shapes.shapes:spawn_sphere
          visible: false
          semantic_tags: null
          copy_from_source: true
          spawn_path: null
          mass_props: null
          mass_props_create_if_missing: false
          rigid_props: null
          collision_props: null
          activate_contact_sensors: false
          visual_material_path: material
          visual_material:
            func: isaaclab.sim.spawners.materials.visual_materials:spawn_preview_surface
            visible: true
            semantic_tags: null
            copy_from_source: true
            spawn_path: null
            diffuse_color: !!python/tuple
            - 0.0
            - 1.0
            - 0.0
            emissive_color: !!python/tuple
            - 0.0
            - 0.0
            - 0.0
            roughness: 0.5
            metallic: 0.0
            opacity: 1.0
          physics_material_path: material
          physics_material: null
          radius: 0.02
      class_type: isaaclab.markers.visualization_markers:VisualizationMarkers
    normal_force_visualizer_cfg:
      prim_path: /Visuals/ContactSensor
      markers:
        arrow:
          func: isaaclab.sim.spawners.from_files.from_files:spawn_from_usd
          visible: true
          semantic_tags: null
          copy_from_source: true
          spawn_path: null
          mass_props: null
          deformable_props: null
          volume_deformable_props: null
          surface_deformable_props: null
          mass_props_create_if_missing: false
          rigid_props: null
          collision_props: null
          activate_contact_sensors: false
          scale: !!python/tuple
          - 0.04
          - 0.04
          - 0.2
          articulation_props: null
          articulation_props_create_if_missing: false
          fix_root_link: null
          fixed_tendons_props: null
          spatial_tendons_props: null
          joint_drive_props: null
          joint_drive_props_create_if_missing: false
          ensure_drives_exist: false
          visual_material_path: material
          visual_material:
            func: isaaclab.sim.spawners.materials.visual_materials:spawn_preview_surface
            visible: true
            semantic_tags: null
            copy_from_source: true
            spawn_path: null
            diffuse_color: !!python/tuple
            - 0.0
            - 0.0
            - 1.0
            emissive_color: !!python/tuple
            - 0.0
            - 0.0
            - 0.0
            roughness: 0.5
            metallic: 0.0
            opacity: 1.0
          visual_material_bindings: {}
          physics_material_path: material
          physics_material: null
          usd_path: https://omniverse-content-production.s3-us-west-2.amazonaws.com/Assets/Isaac/6.2/Isaac/Props/UIElements/arrow_x.usd
          variants: null
          make_uninstanceable: false
      class_type: isaaclab.markers.visualization_markers:VisualizationMarkers
    friction_force_visualizer_cfg:
      prim_path: /Visuals/ContactSensor
      markers:
        arrow:
          func: isaaclab.sim.spawners.from_files.from_files:spawn_from_usd
          visible: true
          semantic_tags: null
          copy_from_source: true
          spawn_path: null
          mass_props: null
          deformable_props: null
          volume_deformable_props: null
          surface_deformable_props: null
          mass_props_create_if_missing: false
          rigid_props: null
          collision_props: null
          activate_contact_sensors: false
          scale: !!python/tuple
          - 0.04
          - 0.04
          - 0.2
          articulation_props: null
          articulation_props_create_if_missing: false
          fix_root_link: null
          fixed_tendons_props: null
          spatial_tendons_props: null
          joint_drive_props: null
          joint_drive_props_create_if_missing: false
          ensure_drives_exist: false
          visual_material_path: material
          visual_material:
            func: isaaclab.sim.spawners.materials.visual_materials:spawn_preview_surface
            visible: true
            semantic_tags: null
            copy_from_source: true
            spawn_path: null
            diffuse_color: !!python/tuple
            - 1.0
            - 0.0
            - 0.0
            emissive_color: !!python/tuple
            - 0.0
            - 0.0
            - 0.0
            roughness: 0.5
            metallic: 0.0
            opacity: 1.0
          visual_material_bindings: {}
          physics_material_path: material
          physics_material: null
          usd_path: https://omniverse-content-production.s3-us-west-2.amazonaws.com/Assets/Isaac/6.2/Isaac/Props/UIElements/arrow_x.usd
          variants: null
          make_uninstanceable: false
      class_type: isaaclab.markers.visualization_markers:VisualizationMarkers
    force_visualization_scale: 0.01
recorders:
  dataset_file_handler_class_type: isaaclab.utils.datasets.hdf5_dataset_file_handler:HDF5DatasetFileHandler
  dataset_export_dir_path: /tmp/isaaclab/logs
  dataset_filename: dataset
  dataset_export_mode: 1
  export_in_record_pre_reset: true
  export_in_close: false
  dataset_compression: true
observations:
  policy:
    concatenate_terms: true
    concatenate_dim: -1
    enable_corruption: false
    history_length: null
    flatten_history_dim: true
    history_order: term
    body_state:
      func: humanoid_horizon.tasks.mdp.observations:body_state
      params: {}
      modifiers: null
      noise: null
      clip: !!python/tuple
      - -5.0
      - 5.0
      scale: null
      delay_min_lag: 0
      delay_max_lag: 0
      delay_hold_prob: 1.0
      history_length: 0
      flatten_history_dim: true
    task_state:
      func: humanoid_horizon.tasks.mdp.observations:task_state
      params: {}
      modifiers: null
      noise: null
      clip: !!python/tuple
      - -5.0
      - 5.0
      scale: null
      delay_min_lag: 0
      delay_max_lag: 0
      delay_hold_prob: 1.0
      history_length: 0
      flatten_history_dim: true
    gait_clock:
      func: humanoid_horizon.tasks.mdp.observations:gait_clock
      params: {}
      modifiers: null
      noise: null
      clip: null
      scale: null
      delay_min_lag: 0
      delay_max_lag: 0
      delay_hold_prob: 1.0
      history_length: 0
      flatten_history_dim: true
    previous_action:
      func: humanoid_horizon.tasks.mdp.observations:previous_action
      params: {}
      modifiers: null
      noise: null
      clip: null
      scale: null
      delay_min_lag: 0
      delay_max_lag: 0
      delay_hold_prob: 1.0
      history_length: 0
      flatten_history_dim: true
    joint_positions:
      func: humanoid_horizon.tasks.mdp.observations:joint_positions
      params: {}
      modifiers: null
      noise: null
      clip: null
      scale: null
      delay_min_lag: 0
      delay_max_lag: 0
      delay_hold_prob: 1.0
      history_length: 0
      flatten_history_dim: true
    path_ahead:
      func: humanoid_horizon.tasks.mdp.observations:path_ahead
      params: {}
      modifiers: null
      noise: null
      clip: null
      scale: null
      delay_min_lag: 0
      delay_max_lag: 0
      delay_hold_prob: 1.0
      history_length: 0
      flatten_history_dim: true
    grasp_state:
      func: humanoid_horizon.tasks.mdp.observations:grasp_state
      params: {}
      modifiers: null
      noise: null
      clip: null
      scale: null
      delay_min_lag: 0
      delay_max_lag: 0
      delay_hold_prob: 1.0
      history_length: 0
      flatten_history_dim: true
    obstacles:
      func: humanoid_horizon.tasks.mdp.observations:obstacles
      params: {}
      modifiers: null
      noise: null
      clip: null
      scale: null
      delay_min_lag: 0
      delay_max_lag: 0
      delay_hold_prob: 1.0
      history_length: 0
      flatten_history_dim: true
    placed_object:
      func: humanoid_horizon.tasks.mdp.observations:placed_object
      params: {}
      modifiers: null
      noise: null
      clip: null
      scale: null
      delay_min_lag: 0
      delay_max_lag: 0
      delay_hold_prob: 1.0
      history_length: 0
      flatten_history_dim: true
  shape:
    concatenate_terms: true
    concatenate_dim: -1
    enable_corruption: false
    history_length: null
    flatten_history_dim: true
    history_order: term
    shape_code:
      func: humanoid_horizon.tasks.mdp.observations:shape_code
      params: {}
      modifiers: null
      noise: null
      clip: null
      scale: null
      delay_min_lag: 0
      delay_max_lag: 0
      delay_hold_prob: 1.0
      history_length: 0
      flatten_history_dim: true
  privileged:
    concatenate_terms: true
    concatenate_dim: -1
    enable_corruption: false
    history_length: null
    flatten_history_dim: true
    history_order: term
    stage_state:
      func: humanoid_horizon.tasks.mdp.observations:stage_state
      params: {}
      modifiers: null
      noise: null
      clip: null
      scale: null
      delay_min_lag: 0
      delay_max_lag: 0
      delay_hold_prob: 1.0
      history_length: 0
      flatten_history_dim: true
  motion:
    concatenate_terms: true
    concatenate_dim: -1
    enable_corruption: false
    history_length: null
    flatten_history_dim: true
    history_order: term
    motion_window:
      func: humanoid_horizon.tasks.mdp.observations:motion_window
      params: {}
      modifiers: null
      noise: null
      clip: null
      scale: null
      delay_min_lag: 0
      delay_max_lag: 0
      delay_hold_prob: 1.0
      history_length: 0
      flatten_history_dim: true
actions:
  targets:
    class_type: humanoid_horizon.tasks.mdp.actions:JointTargetAction
    asset_name: robot
    debug_vis: false
    clip: null
events:
  start:
    func: humanoid_horizon.tasks.mdp.streams:DynamicStart
    params:
      command_name: transport
      capture: humanoid_horizon.tasks.mdp.starts:capture
      restore: humanoid_horizon.tasks.mdp.starts:restore
      stand_in: humanoid_horizon.tasks.mdp.starts:stand_in
      enabled: true
    mode: reset
    interval_range_s: null
    is_global_time: false
    resample_interval_on_reset: true
    min_step_count_between_reset: 0
rerender_on_reset: false
num_rerenders_on_reset: 0
wait_for_textures: true
xr: null
teleop_devices:
  devices: {}
isaac_teleop: null
export_io_descriptors: false
log_dir: /tmp/runs_old/logs/rsl_rl/humanoid_horizon/2027-01-07_22-20-23
video_recorders: []
viewer:
  eye: !!python/tuple
  - 7.5
  - 7.5
  - 7.5
  lookat: !!python/tuple
  - 0.0
  - 0.0
  - 0.0
  cam_prim_path: /OmniverseKit_Persp
  resolution: !!python/tuple
  - 1280
  - 720
  origin_type: world
  env_index: 0
  asset_name: null
  body_name: null
is_finite_horizon: false
compute_final_obs: false
episode_length_s: 15.0
rewards:
  approach_speed:
    func: humanoid_horizon.tasks.mdp.paper_rewards:approach_speed
    params: {}
    weight: 3.0
  approach_distance:
    func: humanoid_horizon.tasks.mdp.paper_rewards:approach_distance
    params: {}
    weight: 3.0
  hands:
    func: humanoid_horizon.tasks.mdp.paper_rewards:Hands
    params: {}
    weight: 3.0
  lift:
    func: humanoid_horizon.tasks.mdp.paper_rewards:lift
    params: {}
    weight: 9
  object_speed:
    func: humanoid_horizon.tasks.mdp.paper_rewards:object_speed
    params: {}
    weight: 6.0
  object_to_waypoint:
    func: humanoid_horizon.tasks.mdp.paper_rewards:object_to_waypoint
    params: {}
    weight: 6.0
  object_to_goal:
    func: humanoid_horizon.tasks.mdp.paper_rewards:object_to_goal
    params: {}
    weight: 3.0
  object_orientation:
    func: humanoid_horizon.tasks.mdp.paper_rewards:object_orientation
    params: {}
    weight: 3.0
terminations:
  fell:
    func: humanoid_horizon.tasks.mdp.terminations:fell
    params: {}
    time_out: false
  unstable:
    func: humanoid_horizon.tasks.mdp.blow_ups:BlownUp
    params: {}
    time_out: false
  toppled:
    func: humanoid_horizon.tasks.mdp.terminations:toppled
    params: {}
    time_out: false
  stages_over:
    func: humanoid_horizon.tasks.mdp.terminations:stages_over
    params: {}
    time_out: true
curriculum:
  hard_rooms: null
commands:
  transport:
    class_type: humanoid_horizon.tasks.mdp.commands:TransportCommand
    resampling_time_range: !!python/tuple
    - 1000000000.0
    - 1000000000.0
    debug_vis: false
    cmd_kind: null
    element_names: null
    num_stages: 2
    num_rooms: 66
    parallel: true
    only_stage: null
    goal_tolerance: 0.2
num_objects: 2
scenes: boxes-validation
validation_scenes: validation
room: null
clips: builtin
parallel_training: true
only_stage: null
dynamic_starting: true
reward_gating: false
gate_every_object: false
goal_tolerance: 0.2
camera_period: 1
