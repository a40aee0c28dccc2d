"""The names that the nodes share, relative to their namespace, and their qualities of service."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

INTENTION = "intention"
COMMITTED = "intention/committed"
PAUSED = "intention/paused"
DIAGNOSTICS = "/diagnostics"
DEBUG_IMAGE = "wrist/debug/image/compressed"

PLAYBACK = "wrist/playback"
MOTION = "wrist/motion"
OBSERVATION = "wrist/observation"
STATE = "wrist/state"
RESET = "wrist/reset"
LOOK = "wrist/look"

RELIABLE = QoSProfile(depth=64)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
"""For what is useless when late, so that neither a lost packet nor a queue holds up what follows."""

IMU_DEPTH = 4096
IMAGE_DEPTH = 64


def imu(hand: str) -> str:
    return f"wrist/{hand}/imu"


def image(hand: str, compressed: bool) -> str:
    return f"wrist/{hand}/image/compressed" if compressed else f"wrist/{hand}/image"
