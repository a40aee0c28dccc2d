import re
import sys
from pathlib import Path

import pytest

Estimate = pytest.importorskip("wrist_intention.msg", reason="needs ROS 2").IntentionEstimate
ROBOT = Path(__file__).parents[2] / "examples" / "robot.py"


def test_the_robot_follows_every_turn_of_a_commitment(domain):
    publisher = domain.node.create_publisher(Estimate, "intention", 100)
    robot = domain.start(sys.executable, ROBOT)

    def say(state, number=0, ending=Estimate.NOT_ENDED):
        name = "tea" if number else ""
        fields = {"commitment_id": number, "commitment_intention": name, "ending": ending}
        publisher.publish(Estimate(state=state, intention="tea", **fields))

    def deeds():
        return re.findall(r"\[robot\]: (.*)", robot.output)

    domain.wait_for(lambda: say(Estimate.ANTICIPATING) or deeds())
    expected, start = ["preparing for tea"], "starting to help with tea"
    endings = {
        Estimate.COMPLETED: "carrying on with tea",
        Estimate.WITHDRAWN: "cancelling tea: withdrawn",
        Estimate.REJECTED: "cancelling tea: rejected",
        Estimate.DATA_LOST: "cancelling tea: data lost",
    }
    for number, (ending, deed) in enumerate(endings.items(), 1):
        say(Estimate.COMMITTED, number)
        say(Estimate.IDLE, number, ending)
        expected.extend([start, deed])
        domain.wait_for(lambda: deeds() == expected, deed)
    for number in (8, 8, 9):
        say(Estimate.COMMITTED, number)
    expected.extend([start, "cancelling tea: its end was not heard", start])
    domain.wait_for(lambda: deeds() == [*expected, "cancelling tea: the anticipation node is silent"])
    assert robot.stop() == 0
    assert "Traceback" not in robot.output
