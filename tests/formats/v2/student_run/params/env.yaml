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
seed: 3
decimation: 1
scene:
  class_type: isaaclab.scene.interactive_scene:InteractiveScene
  num_envs: 2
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
      - - 2.6600000858306885
        - 0.0
        - 1.100000023841858
        - 0.10000000149011612
        - 2.990000009536743
        - 1.100000023841858
        - 0.0
        - 0.8799999952316284
        - 0.8600000143051147
        - 0.8199999928474426
      - - -2.6600000858306885
        - 0.0
        - 1.100000023841858
        - 0.10000000149011612
        - 2.990000009536743
        - 1.100000023841858
        - 0.0
        - 0.8799999952316284
        - 0.8600000143051147
        - 0.8199999928474426
      - - 0.0
        - 2.890000104904175
        - 1.100000023841858
        - 2.559999942779541
        - 0.10000000149011612
        - 1.100000023841858
        - 0.0
        - 0.8799999952316284
        - 0.8600000143051147
        - 0.8199999928474426
      - - 0.0
        - -2.890000104904175
        - 1.100000023841858
        - 2.559999942779541
        - 0.10000000149011612
        - 1.100000023841858
        - 0.0
        - 0.8799999952316284
        - 0.8600000143051147
        - 0.8199999928474426
      - - -1.9149999618530273
        - 2.565000057220459
        - 0.30799999833106995
        - 0.25999999046325684
        - 0.20499999821186066
        - 0.24199999868869781
        - 0.0
        - 0.8299999833106995
        - 0.5600000023841858
        - 0.44999998807907104
      - - -1.9149999618530273
        - 2.589600086212158
        - 0.032999999821186066
        - 0.24959999322891235
        - 0.18039999902248383
        - 0.032999999821186066
        - 0.0
        - 0.8299999833106995
        - 0.5600000023841858
        - 0.44999998807907104
      - - -1.1399999856948853
        - 1.7039999961853027
        - 0.23925000429153442
        - 0.4950000047683716
        - 0.984000027179718
        - 0.23925000429153442
        - 0.0
        - 0.6700000166893005
        - 0.28999999165534973
        - 0.3100000023841858
      - - -1.1399999856948853
        - 2.7290000915527344
        - 0.4350000023841858
        - 0.4950000047683716
        - 0.04100000113248825
        - 0.4350000023841858
        - 0.0
        - 0.6700000166893005
        - 0.28999999165534973
        - 0.3100000023841858
      - - -1.1399999856948853
        - 2.4625000953674316
        - 0.5220000147819519
        - 0.296999990940094
        - 0.18449999392032623
        - 0.04349999874830246
        - 0.0
        - 0.6700000166893005
        - 0.28999999165534973
        - 0.3100000023841858
      - - -0.05000000074505806
        - -1.1999996900558472
        - 0.23250000178813934
        - 0.24959999322891235
        - 0.30000001192092896
        - 0.23250000178813934
        - -1.5707999467849731
        - 0.9100000262260437
        - 0.7699999809265137
        - 0.7099999785423279
      - - 0.3499999940395355
        - -1.2000011205673218
        - 0.4650000035762787
        - 0.38999998569488525
        - 0.10000000149011612
        - 0.4650000035762787
        - -1.5707999467849731
        - 0.9100000262260437
        - 0.7699999809265137
        - 0.7099999785423279
      - - -0.049998823553323746
        - -0.8801996111869812
        - 0.33480000495910645
        - 0.07020000368356705
        - 0.30000001192092896
        - 0.33480000495910645
        - -1.5707999467849731
        - 0.9100000262260437
        - 0.7699999809265137
        - 0.7099999785423279
      - - -0.050001174211502075
        - -1.5197995901107788
        - 0.33480000495910645
        - 0.07020000368356705
        - 0.30000001192092896
        - 0.33480000495910645
        - -1.5707999467849731
        - 0.9100000262260437
        - 0.7699999809265137
        - 0.7099999785423279
      - - 2.25
        - 2.049999952316284
        - 1.065999984741211
        - 0.7200000286102295
        - 0.28999999165534973
        - 0.984000027179718
        - -1.5707999467849731
        - 0.7300000190734863
        - 0.6899999976158142
        - 0.47999998927116394
      - - 2.2848000526428223
        - 2.049999952316284
        - 0.04100000113248825
        - 0.6912000179290771
        - 0.25519999861717224
        - 0.04100000113248825
        - -1.5707999467849731
        - 0.7300000190734863
        - 0.6899999976158142
        - 0.47999998927116394
      - - 2.244999885559082
        - 0.15000000596046448
        - 0.4180000126361847
        - 0.6800000071525574
        - 0.29499998688697815
        - 0.34200000762939453
        - -1.5707999467849731
        - 0.8399999737739563
        - 0.6800000071525574
        - 0.38999998569488525
      - - 2.280400037765503
        - 0.14999987185001373
        - 0.03799999877810478
        - 0.6528000235557556
        - 0.2596000134944916
        - 0.03799999877810478
        - -1.5707999467849731
        - 0.8399999737739563
        - 0.6800000071525574
        - 0.38999998569488525
      - - -2.2049999237060547
        - -0.49000000953674316
        - 0.7020000219345093
        - 0.574999988079071
        - 0.33500000834465027
        - 0.017999999225139618
        - 1.5707999467849731
        - 0.5199999809265137
        - 0.3400000035762787
        - 0.17000000178813934
      - - -2.204998016357422
        - -1.0477499961853027
        - 0.34200000762939453
        - 0.017249999567866325
        - 0.33500000834465027
        - 0.34200000762939453
        - 1.5707999467849731
        - 0.5199999809265137
        - 0.3400000035762787
        - 0.17000000178813934
      - - -2.2050015926361084
        - -0.08749999850988388
        - 0.34200000762939453
        - 0.17249999940395355
        - 0.33500000834465027
        - 0.34200000762939453
        - 1.5707999467849731
        - 0.5199999809265137
        - 0.3400000035762787
        - 0.17000000178813934
      - - -2.2100000381469727
        - -1.7699999809265137
        - 0.30799999833106995
        - 0.6700000166893005
        - 0.33000001311302185
        - 0.08799999952316284
        - 1.5707999467849731
        - 0.7400000095367432
        - 0.5600000023841858
        - 0.36000001430511475
      - - -2.2099976539611816
        - -2.4198999404907227
        - 0.4399999976158142
        - 0.020099999383091927
        - 0.33000001311302185
        - 0.4399999976158142
        - 1.5707999467849731
        - 0.7400000095367432
        - 0.5600000023841858
        - 0.36000001430511475
      - - -2.2100024223327637
        - -1.1201000213623047
        - 0.4399999976158142
        - 0.020099999383091927
        - 0.33000001311302185
        - 0.4399999976158142
        - 1.5707999467849731
        - 0.7400000095367432
        - 0.5600000023841858
        - 0.36000001430511475
      - - -2.5234999656677246
        - -1.7700011730194092
        - 0.8140000104904175
        - 0.6700000166893005
        - 0.016499999910593033
        - 0.06599999964237213
        - 1.5707999467849731
        - 0.7400000095367432
        - 0.5600000023841858
        - 0.36000001430511475
      - - -1.8964999914169312
        - -1.7699989080429077
        - 0.8140000104904175
        - 0.6700000166893005
        - 0.016499999910593033
        - 0.06599999964237213
        - 1.5707999467849731
        - 0.7400000095367432
        - 0.5600000023841858
        - 0.36000001430511475
      - - 2.305000066757202
        - -2.2799999713897705
        - 0.6721000075340271
        - 0.46000000834465027
        - 0.23499999940395355
        - 0.07150000333786011
        - -1.5707999467849731
        - 0.5400000214576721
        - 0.3799999952316284
        - 0.20999999344348907
      - - 2.305001735687256
        - -1.8384000062942505
        - 0.3003000020980835
        - 0.018400000408291817
        - 0.23499999940395355
        - 0.3003000020980835
        - -1.5707999467849731
        - 0.5400000214576721
        - 0.3799999952316284
        - 0.20999999344348907
      - - 2.3049983978271484
        - -2.72160005569458
        - 0.3003000020980835
        - 0.018400000408291817
        - 0.23499999940395355
        - 0.3003000020980835
        - -1.5707999467849731
        - 0.5400000214576721
        - 0.3799999952316284
        - 0.20999999344348907
      - - 2.521199941635132
        - -2.280000686645508
        - 1.0867999792099
        - 0.25760000944137573
        - 0.018799999728798866
        - 0.3431999981403351
        - -1.5707999467849731
        - 0.5400000214576721
        - 0.3799999952316284
        - 0.20999999344348907
      parts:
      - - - 0.0
          - 0.0
          - -0.03779999911785126
          - 0.23999999463558197
          - 0.20999999344348907
          - 0.13019999861717224
          - 0.0
          - 0.7799999713897705
          - 0.8100000023841858
          - 0.7599999904632568
        - - 0.0
          - 0.0
          - -0.1889999955892563
          - 0.2303999960422516
          - 0.20160000026226044
          - 0.020999999716877937
          - 0.0
          - 0.7799999713897705
          - 0.8100000023841858
          - 0.7599999904632568
        - - 0.0
          - 0.17640000581741333
          - 0.15119999647140503
          - 0.14399999380111694
          - 0.01679999940097332
          - 0.058800000697374344
          - 0.0
          - 0.7799999713897705
          - 0.8100000023841858
          - 0.7599999904632568
        - - 0.0
          - 0.0
          - -0.03779999911785126
          - 9.999999747378752e-05
          - 9.999999747378752e-05
          - 9.999999747378752e-05
          - 0.0
          - 0.7799999713897705
          - 0.8100000023841858
          - 0.7599999904632568
        - - 0.0
          - 0.0
          - -0.03779999911785126
          - 9.999999747378752e-05
          - 9.999999747378752e-05
          - 9.999999747378752e-05
          - 0.0
          - 0.7799999713897705
          - 0.8100000023841858
          - 0.7599999904632568
      - - - 0.0
          - 0.0
          - 0.029200000688433647
          - 0.2150000035762787
          - 0.22499999403953552
          - 0.3357999920845032
          - 0.0
          - 0.9700000286102295
          - 0.8600000143051147
          - 0.8799999952316284
        - - -0.18490000069141388
          - -0.1979999989271164
          - -0.3357999920845032
          - 0.03009999915957451
          - 0.027000000700354576
          - 0.029200000688433647
          - 0.0
          - 0.9700000286102295
          - 0.8600000143051147
          - 0.8799999952316284
        - - 0.18490000069141388
          - -0.1979999989271164
          - -0.3357999920845032
          - 0.03009999915957451
          - 0.027000000700354576
          - 0.029200000688433647
          - 0.0
          - 0.9700000286102295
          - 0.8600000143051147
          - 0.8799999952316284
        - - -0.18490000069141388
          - 0.1979999989271164
          - -0.3357999920845032
          - 0.03009999915957451
          - 0.027000000700354576
          - 0.029200000688433647
          - 0.0
          - 0.9700000286102295
          - 0.8600000143051147
          - 0.8799999952316284
        - - 0.18490000069141388
          - 0.1979999989271164
          - -0.3357999920845032
          - 0.03009999915957451
          - 0.027000000700354576
          - 0.029200000688433647
          - 0.0
          - 0.9700000286102295
          - 0.8600000143051147
          - 0.8799999952316284
      masses:
      - - 8.899999618530273
        - 0.0
        - 0.0007898226613178849
        - -0.08337599039077759
        - 0.2088121771812439
        - 0.24669932612153878
        - 0.2946670722129644
        - 0.0
        - 0.9998520576567408
        - 0.01720066276575942
        - 0.0
      - - 17.0
        - 0.0
        - 0.0
        - 0.020863380283117294
        - 0.5649899840354919
        - 0.9443965554237366
        - 0.9706850647926331
        - 0.0
        - 0.7071067811865475
        - 9.813077866773593e-18
        - 0.7071067811865475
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
  camera:
    class_type: isaaclab.sensors.camera.camera:Camera
    cloning_contexts: !!python/tuple []
    prim_path: /World/envs/env_[^/]+/Robot/head/camera
    update_period: 0.0
    debug_vis: false
    offset:
      pos: !!python/tuple
      - 0.103
      - 0.0
      - 0.175
      rot: !!python/tuple
      - 0.0
      - 0.17410813759359595
      - 0.0
      - 0.9847265389049334
      convention: world
    spawn:
      func: isaaclab.sim.spawners.sensors.sensors:spawn_camera
      visible: true
      semantic_tags: null
      copy_from_source: true
      spawn_path: /World/envs/env_0/Robot/head/camera
      projection_type: pinhole
      distortion: null
      clipping_range: !!python/tuple
      - 0.01
      - 20.0
      focal_length: 10.0
      focus_distance: 400.0
      f_stop: 0.0
      horizontal_aperture: 28.56296013484229
      vertical_aperture: null
      horizontal_aperture_offset: 0.0
      vertical_aperture_offset: 0.0
      lock_camera: true
    depth_clipping_behavior: none
    data_types:
    - rgb
    width: 32
    height: 32
    update_latest_camera_pose: true
    semantic_filter: '*:*'
    colorize_semantic_segmentation: true
    colorize_instance_id_segmentation: true
    colorize_instance_segmentation: true
    semantic_segmentation_mapping: {}
    background_color: null
    renderer_cfg:
      class_type: humanoid_horizon.tasks.renderer:FastWarpRenderer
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
      depth_clipping_behavior: max
      create_default_light: true
      semantic_filter: '*:*'
      colorize_semantic_segmentation: true
      colorize_instance_segmentation: true
      semantic_segmentation_mapping: {}
      render_order: tiled
      tile_rendering_width: 8
      tile_rendering_height: 8
      kernel_block_dim: 64
    isp_cfg: null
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
  privileged: null
  motion: null
  body:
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
    image_is_new:
      func: humanoid_horizon.tasks.mdp.sight:image_is_new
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
  image:
    concatenate_terms: true
    concatenate_dim: -1
    enable_corruption: false
    history_length: null
    flatten_history_dim: true
    history_order: term
    head_image:
      func: humanoid_horizon.tasks.mdp.sight:HeadImage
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
  instruction:
    concatenate_terms: true
    concatenate_dim: -1
    enable_corruption: false
    history_length: null
    flatten_history_dim: true
    history_order: term
    instruction:
      func: humanoid_horizon.tasks.mdp.sight:Instruction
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
  gaze:
    concatenate_terms: true
    concatenate_dim: -1
    enable_corruption: false
    history_length: null
    flatten_history_dim: true
    history_order: term
    gaze:
      func: humanoid_horizon.tasks.mdp.sight:gaze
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
  map:
    concatenate_terms: true
    concatenate_dim: -1
    enable_corruption: false
    history_length: null
    flatten_history_dim: true
    history_order: term
    on_the_map:
      func: humanoid_horizon.tasks.mdp.sight:on_the_map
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
log_dir: /tmp/learning_fixture/logs/rsl_rl/humanoid_horizon/2027-01-08_11-06-40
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
    func: humanoid_horizon.tasks.mdp.rewards:approach_speed
    params: {}
    weight: 12.0
  approach_distance:
    func: humanoid_horizon.tasks.mdp.rewards:approach_distance
    params: {}
    weight: 3.0
  hands:
    func: humanoid_horizon.tasks.mdp.rewards:hands
    params: {}
    weight: 9.0
  lift:
    func: humanoid_horizon.tasks.mdp.rewards:lift
    params: {}
    weight: 6.0
  object_speed:
    func: humanoid_horizon.tasks.mdp.rewards:object_speed
    params: {}
    weight: 12.0
  object_to_waypoint:
    func: humanoid_horizon.tasks.mdp.rewards:object_to_waypoint
    params: {}
    weight: 6.0
  object_to_goal:
    func: humanoid_horizon.tasks.mdp.rewards:object_to_goal
    params: {}
    weight: 9.0
  object_orientation:
    func: humanoid_horizon.tasks.mdp.rewards:object_orientation
    params: {}
    weight: 15.0
  placement:
    func: humanoid_horizon.tasks.mdp.rewards:placement
    params: {}
    weight: 24.0
  earlier_placements:
    func: humanoid_horizon.tasks.mdp.rewards:earlier_placements
    params: {}
    weight: 96.0
  bumping:
    func: humanoid_horizon.tasks.mdp.rewards:bumping
    params: {}
    weight: -7.5
  crowding:
    func: humanoid_horizon.tasks.mdp.rewards:crowding
    params: {}
    weight: -9.0
  jostling:
    func: humanoid_horizon.tasks.mdp.rewards:jostling
    params: {}
    weight: -15.0
  target_change:
    func: humanoid_horizon.tasks.mdp.rewards:target_change
    params: {}
    weight: -30.0
  failure:
    func: humanoid_horizon.tasks.mdp.rewards:failure
    params: {}
    weight: -1500.0
  gate:
    func: humanoid_horizon.tasks.mdp.streams:RewardGate
    params:
      command_name: transport
      violated: humanoid_horizon.tasks.mdp.rewards:placed_object_moved
      kwargs:
        every: false
    weight: 30.0
terminations:
  fell:
    func: humanoid_horizon.tasks.mdp.sight:on_camera_step
    params:
      ended: humanoid_horizon.tasks.mdp.terminations:fell
    time_out: false
  unstable:
    func: humanoid_horizon.tasks.mdp.blow_ups:BlownUp
    params: {}
    time_out: false
  toppled:
    func: humanoid_horizon.tasks.mdp.sight:on_camera_step
    params:
      ended: humanoid_horizon.tasks.mdp.terminations:toppled
    time_out: false
  stages_over:
    func: humanoid_horizon.tasks.mdp.sight:on_camera_step
    params:
      ended: humanoid_horizon.tasks.mdp.terminations:stages_over
    time_out: true
curriculum:
  hard_rooms:
    func: humanoid_horizon.tasks.mdp.streams:HardRoomsFirst
    params:
      command_name: transport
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
    num_rooms: 1
    parallel: true
    only_stage: null
    goal_tolerance: 0.2
num_objects: 2
scenes: train:1
validation_scenes: train
room: null
clips:
- builtin
- isaaclab-walk
parallel_training: true
only_stage: null
dynamic_starting: true
reward_gating: true
gate_every_object: false
goal_tolerance: 0.2
camera_period: 6
depth: false
resolution: 32
blank_image: false
wording: varied
sentence_encoder: sentence-transformers/all-MiniLM-L6-v2
