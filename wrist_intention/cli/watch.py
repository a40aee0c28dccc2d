from wrist_intention.cli.live import NamespaceOption, require_ros, ros_arguments


def watch(namespace: NamespaceOption = "") -> None:
    """Show the live state, the likeliest intentions, the looks and the sensors' health."""
    require_ros("watch")
    from wrist_intention.nodes.running import run_node
    from wrist_intention.nodes.screen import Screen
    from wrist_intention.nodes.watcher import Watcher

    with Screen() as screen:
        run_node(lambda: Watcher(screen), ros_arguments(namespace))
