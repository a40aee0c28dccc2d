# Every parameter, at its default. Copy this file, keep what you change, and give it as
# `params_file:=FILE` or `--params-file FILE`. Launch arguments and options win over it.
#
# A section may be named after a node (imu_left), its executable (imu, for both hands), its full
# name (/ann/imu_left) or a wildcard. Each node logs its effective values when it starts.

/**:
  ros__parameters:
    model: ""                 # a folder that `train` or `teach` wrote; empty is the default model

motion_features:
  ros__parameters:
    hands: [right, left]
    calibration: ""           # the file that `calibrate` wrote
    reliability: best_effort  # hears every driver; `reliable` hears only reliable ones

trigger_policy:
  ros__parameters:
    look_deadline: 0.4        # seconds; after it, the step goes on without its look

object_features:
  ros__parameters:
    hands: [right, left]
    provider: CPUExecutionProvider  # or CUDAExecutionProvider, TensorrtExecutionProvider
    threads: 1
    reliability: auto         # or reliable, best_effort

anticipation:
  ros__parameters:
    timeout: 1.2              # seconds from a step's last sample until NO_DATA
    print_changes: true
    intents: false            # also publish commitments as ROS4HRI intents
    person: __unknown_agent__ # their `source`
    # Ask for more certainty where a mistake is costly. The model's own threshold is never lowered.
    # required_confidence:
    #   take medicine: 0.98

# A driver starts only if it has a source. Give that in imu_right, imu_left, camera_right and camera_left.
imu:
  ros__parameters:
    source: ""                # /dev/ttyUSB0, ble://ADDRESS or udp://ADDRESS:PORT
    baud: 0                   # 0 tries the usual ones
    protocol: auto            # or witmotion, witmotion_ble, text
    columns: ax,ay,az         # of a line of text
    units: m/s^2              # or g, mg, g/16384
    gyro_units: rad/s         # or deg/s, deg/s/131
    prefix: ""                # read only the lines that begin with this
    characteristic: ""        # Bluetooth; empty finds WitMotion's or the Nordic UART's

camera:
  ros__parameters:
    source: ""                # /dev/video0, a video file or a stream's URL
    width: 0                  # the most pixels; 0 is any
    height: 0
    rate: 6.0                 # the most frames a second
    rotation: 0               # degrees clockwise
    raw: false                # bgr8 in place of JPEG
    quality: 85               # of JPEG that is not the camera's own

player:
  ros__parameters:
    bag: ""                   # a ROS 2 or ROS 1 bag, or a CSV file
    rate: 1.0
    loop: false
    hands: [right, left]
    calibration: ""           # empty is the one in the bag's folder, if any
    right_imu: ""             # the recording's topics; empty finds them by name and type
    left_imu: ""
    right_camera: ""
    left_camera: ""
    columns: ""               # a CSV file's TIME,X,Y,Z, where the header does not say
    units: ""
    # Wait for the graph. The launch turns this off where motion_features is not among its nodes.
    # paced: true
