"""What the commands that join the live graph share."""

import importlib.util
import re
from typing import TYPE_CHECKING, Annotated

import typer

from wrist_intention.errors import UserError

if TYPE_CHECKING:
    from wrist_intention.streaming.samples import Hand

NamespaceOption = Annotated[
    str, typer.Option("--namespace", metavar="NS", help="The wearer's namespace, if any.", show_default=False)
]


def require_ros(what: str) -> None:
    if not all(map(importlib.util.find_spec, ("rclpy", "wrist_intention.msg"))):
        raise UserError(
            f"{what} needs ROS 2: source the workspace in which wrist_intention is built, or use scripts/ros-env."
        )


def ros_arguments(namespace: str) -> list[str]:
    """Return what puts a command's own node in the namespace, and keeps its log out of the display."""
    from wrist_intention.nodes.graph import full_namespace

    return ["--ros-args", "-r", f"__ns:={full_namespace(namespace)}", "--log-level", "warn"]


def parse_sources(option: str, values: list[str] | None) -> "dict[Hand, str]":
    """Read `right=SOURCE` and `left=SOURCE`. A bare source is the right hand's."""
    sources: dict[Hand, str] = {}
    for value in values or ():
        hand: Hand = "left" if value.startswith("left=") else "right"
        source = value.removeprefix(f"{hand}=")
        if hand in sources or not source or re.match(r"\w+=", source):
            raise UserError(f"Give {option} once for each hand, as right=SOURCE or left=SOURCE.")
        sources[hand] = source
    return sources
