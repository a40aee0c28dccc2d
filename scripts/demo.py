"""`make demo`: play a simulated recording through the real node graph, and fail unless it commits rightly."""

import os
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from wrist_intention.recordings.labels import Episode
from wrist_intention.simulation.scenes import simulate

INTENTIONS = ("use the computer", "brush teeth", "listen to music on the phone")
COMMITMENT = re.compile(r"\s*(?P<time>[\d.]+) s\s+COMMITTED\s+(?P<intention>.+?)\s+\d\.\d+")
GRACE_S = 1.0


def play(bag: Path) -> list[str]:
    """Show what `run` prints, and return it. A domain and a namespace of its own keep it from any robot."""
    isolation = {"ROS_DOMAIN_ID": str(20 + os.getpid() % 40), "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    command = [sys.executable, "-m", "wrist_intention", "run", "--bag", str(bag), "--namespace", f"demo_{os.getpid()}"]
    lines = []
    with subprocess.Popen(command, env=os.environ | isolation, stdout=subprocess.PIPE, text=True) as graph:
        try:
            for line in graph.stdout or ():
                print(line, end="", flush=True)
                lines.append(line)
        except KeyboardInterrupt:
            graph.terminate()
            raise
    if graph.returncode:
        sys.exit(f"The demo failed: the graph ended with status {graph.returncode}.")
    return lines


def is_right(commitment: re.Match[str], episodes: list[Episode]) -> bool:
    return any(
        commitment["intention"] == episode.intention
        and episode.start <= float(commitment["time"]) <= episode.end + GRACE_S
        for episode in episodes
    )


def main() -> None:
    print("This recording is SIMULATED: drawn objects and made-up wrist motion. The nodes and the model are real.")
    with tempfile.TemporaryDirectory() as folder:
        episodes = simulate(Path(folder) / "simulated", INTENTIONS)
        for episode in episodes:
            print(f"  From {episode.start:4.1f} to {episode.end:4.1f} s, the wearer sets out to {episode.intention}.")
        print(flush=True)
        lines = play(Path(folder) / "simulated")
    commitments = list(filter(None, map(COMMITMENT.match, lines)))
    right = [commitment["intention"] for commitment in commitments if is_right(commitment, episodes)]
    if not right:
        sys.exit("The demo failed: the graph made no right commitment.")
    wrong = len(commitments) - len(right)
    print(f"\nRight commitments in {len(set(right))} of {len(episodes)} simulated routines, and {wrong} wrong.")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
