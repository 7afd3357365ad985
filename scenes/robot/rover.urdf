<?xml version="1.0"?>
<robot name="rover">
  <material name="paint"><color rgba="0.95 0.62 0.08 1"/></material>
  <material name="shell"><color rgba="0.9 0.9 0.88 1"/></material>
  <material name="dark"><color rgba="0.16 0.17 0.19 1"/></material>
  <material name="steel"><color rgba="0.6 0.62 0.65 1"/></material>
  <link name="base">
    <visual><origin xyz="0 0 0.27"/><geometry><box size="0.9 0.5 0.16"/></geometry><material name="paint"/></visual>
    <visual><origin xyz="0 0 0.17"/><geometry><box size="0.98 0.44 0.1"/></geometry><material name="dark"/></visual>
    <visual><origin xyz="0 0 0.36"/><geometry><box size="0.8 0.44 0.02"/></geometry><material name="dark"/></visual>
    <visual><origin xyz="-0.33 0 0.63"/><geometry><cylinder radius="0.02" length="0.55"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.46 0 0.33"/><geometry><box size="0.04 0.16 0.04"/></geometry><material name="dark"/></visual>
    <collision><origin xyz="0 0 0.25"/><geometry><box size="0.98 0.5 0.26"/></geometry></collision>
  </link>
  <link name="front_left">
    <visual><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.17" length="0.12"/></geometry><material name="dark"/></visual>
    <visual><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.09" length="0.125"/></geometry><material name="steel"/></visual>
    <visual><geometry><box size="0.15 0.13 0.025"/></geometry><material name="paint"/></visual>
    <collision><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.17" length="0.12"/></geometry></collision>
  </link>
  <joint name="wheels" type="continuous">
    <parent link="base"/><child link="front_left"/><origin xyz="0.3 0.32 0.17"/><axis xyz="0 1 0"/>
  </joint>
  <link name="front_right">
    <visual><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.17" length="0.12"/></geometry><material name="dark"/></visual>
    <visual><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.09" length="0.125"/></geometry><material name="steel"/></visual>
    <visual><geometry><box size="0.15 0.13 0.025"/></geometry><material name="paint"/></visual>
    <collision><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.17" length="0.12"/></geometry></collision>
  </link>
  <joint name="front_right_wheel" type="continuous">
    <parent link="base"/><child link="front_right"/><origin xyz="0.3 -0.32 0.17"/><axis xyz="0 1 0"/>
    <mimic joint="wheels"/>
  </joint>
  <link name="rear_left">
    <visual><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.17" length="0.12"/></geometry><material name="dark"/></visual>
    <visual><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.09" length="0.125"/></geometry><material name="steel"/></visual>
    <visual><geometry><box size="0.15 0.13 0.025"/></geometry><material name="paint"/></visual>
    <collision><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.17" length="0.12"/></geometry></collision>
  </link>
  <joint name="rear_left_wheel" type="continuous">
    <parent link="base"/><child link="rear_left"/><origin xyz="-0.3 0.32 0.17"/><axis xyz="0 1 0"/>
    <mimic joint="wheels"/>
  </joint>
  <link name="rear_right">
    <visual><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.17" length="0.12"/></geometry><material name="dark"/></visual>
    <visual><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.09" length="0.125"/></geometry><material name="steel"/></visual>
    <visual><geometry><box size="0.15 0.13 0.025"/></geometry><material name="paint"/></visual>
    <collision><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.17" length="0.12"/></geometry></collision>
  </link>
  <joint name="rear_right_wheel" type="continuous">
    <parent link="base"/><child link="rear_right"/><origin xyz="-0.3 -0.32 0.17"/><axis xyz="0 1 0"/>
    <mimic joint="wheels"/>
  </joint>
  <link name="lidar">
    <visual><geometry><cylinder radius="0.05" length="0.08"/></geometry><material name="dark"/></visual>
  </link>
  <joint name="mast" type="fixed">
    <parent link="base"/><child link="lidar"/><origin xyz="-0.33 0 0.94"/>
  </joint>
  <link name="camera"/>
  <joint name="bracket" type="fixed">
    <parent link="base"/><child link="camera"/><origin xyz="0.49 0 0.33" rpy="0 -0.05 0"/>
  </joint>
  <link name="turret">
    <visual><origin xyz="0 0 0.06"/><geometry><cylinder radius="0.07" length="0.12"/></geometry><material name="shell"/></visual>
  </link>
  <joint name="pan" type="revolute">
    <parent link="base"/><child link="turret"/><origin xyz="0.2 0 0.37"/><axis xyz="0 0 1"/>
    <limit lower="-3" upper="3" effort="50" velocity="2"/>
  </joint>
  <link name="upper_arm">
    <visual><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.055" length="0.13"/></geometry><material name="dark"/></visual>
    <visual><origin xyz="0 0 0.2"/><geometry><cylinder radius="0.038" length="0.4"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0 0 0.2"/><geometry><cylinder radius="0.055" length="0.42"/></geometry></collision>
  </link>
  <joint name="shoulder" type="revolute">
    <parent link="turret"/><child link="upper_arm"/><origin xyz="0 0 0.15"/><axis xyz="0 1 0"/>
    <limit lower="-3" upper="3" effort="50" velocity="2"/>
  </joint>
  <link name="forearm">
    <visual><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.048" length="0.11"/></geometry><material name="dark"/></visual>
    <visual><origin xyz="0 0 0.175"/><geometry><cylinder radius="0.03" length="0.35"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0 0 0.175"/><geometry><cylinder radius="0.048" length="0.37"/></geometry></collision>
  </link>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/><child link="forearm"/><origin xyz="0 0 0.4"/><axis xyz="0 1 0"/>
    <limit lower="-3" upper="3" effort="50" velocity="2"/>
  </joint>
  <link name="hand">
    <visual><geometry><sphere radius="0.04"/></geometry><material name="dark"/></visual>
    <visual><origin xyz="0 0 0.05"/><geometry><box size="0.04 0.12 0.03"/></geometry><material name="paint"/></visual>
  </link>
  <joint name="wrist" type="revolute">
    <parent link="forearm"/><child link="hand"/><origin xyz="0 0 0.35"/><axis xyz="0 1 0"/>
    <limit lower="-3" upper="3" effort="50" velocity="2"/>
  </joint>
  <link name="left_finger">
    <visual><origin xyz="0 0 0.04"/><geometry><box size="0.025 0.012 0.08"/></geometry><material name="steel"/></visual>
  </link>
  <joint name="grip" type="prismatic">
    <parent link="hand"/><child link="left_finger"/><origin xyz="0 0.008 0.06"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="0.04" effort="50" velocity="1"/>
  </joint>
  <link name="right_finger">
    <visual><origin xyz="0 0 0.04"/><geometry><box size="0.025 0.012 0.08"/></geometry><material name="steel"/></visual>
  </link>
  <joint name="other_grip" type="prismatic">
    <parent link="hand"/><child link="right_finger"/><origin xyz="0 -0.008 0.06"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="0.04" effort="50" velocity="1"/><mimic joint="grip" multiplier="-1"/>
  </joint>
</robot>
