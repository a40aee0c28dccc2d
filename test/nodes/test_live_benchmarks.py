"""Short versions of the long runs. Their times mean nothing on a busy machine, so only outcomes are held."""

import json
import sys
from pathlib import Path

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


def figures(domain, script, *arguments):
    process = domain.start(sys.executable, BENCHMARKS / script, *arguments)
    domain.wait_for(lambda: process.status is not None, script, 250)
    assert process.status == 0, process.output
    return json.loads(process.output[process.output.index("{") :])


def test_a_short_soak_loses_no_step(domain, bag):
    result = figures(domain, "soak.py", "--tiny", "--hours", 0.05, "--bag", bag)
    assert result["steps"] > 300
    assert result["steps_lost"] == result["restarts"] == 0


def test_a_little_chaos_is_recovered_from(domain):
    result = figures(domain, "chaos.py", "--faults", 4, "--signals", 0, "--seed", 3)
    assert (result["faults_recovered"], result["tracebacks"]) == (4, 0)
