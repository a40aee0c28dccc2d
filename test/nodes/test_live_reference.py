"""docs/reference.md and config/params.yaml say what the running nodes say."""

import ast
import re
from pathlib import Path

import yaml
from rcl_interfaces.srv import DescribeParameters, ListParameters
from wrist_intention.msg import IntentionEstimate

from wrist_intention.nodes.graph import STAGES

ROOT = Path(__file__).parents[2]
REFERENCE = (ROOT / "docs/reference.md").read_text()
ROS_OWN = ("use_sim_time", "start_type_description_service")


def table(heading):
    """The cells of the first table below a heading, by its first column."""
    section = REFERENCE.split(f"# {heading}\n")[1].split("\n#")[0]
    rows = [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in section.splitlines() if line[:3] == "| `"]
    return {row[0]: row[1:] for row in rows}


def test_every_parameter_topic_and_service_is_documented(domain, colours, bag):
    given = {name: {"model": colours} for name in STAGES}
    given |= {"player": {"bag": bag}, "imu": {"source": "/dev/absent"}, "camera": {"source": "/dev/absent"}}
    processes = {name: domain.start_node(name, f"__ns:=/{name}", **values) for name, values in given.items()}
    filed = yaml.safe_load((ROOT / "config/params.yaml").read_text())
    used = set()
    for name, process in processes.items():
        domain.wait_for(lambda process=process: "Started with" in process.output, name)
        names = sorted(set(domain.call(f"/{name}/{name}/list_parameters", ListParameters).result.names) - {*ROS_OWN})
        request = DescribeParameters.Request(names=names)
        descriptors = domain.call(f"/{name}/{name}/describe_parameters", DescribeParameters, request).descriptors
        assert all(descriptor.description for descriptor in descriptors)

        documented = {key: yaml.safe_load(cells[0]) for key, cells in table(f"`{name}`").items() if "." not in key}
        assert sorted(documented) == names
        for key in documented.keys() - given[name].keys():
            assert f" {key}={documented[key]!r}" in process.output
        omitted = ("model", "hand", "paced")  # for all nodes at once, or set by the launch
        assert filed[name]["ros__parameters"] == {key: documented[key] for key in names if key not in omitted}

        for ends in ("publisher", "subscriber", "service"):
            for topic, (kind,) in getattr(domain.node, f"get_{ends}_names_and_types_by_node")(name, f"/{name}"):
                if not topic.startswith((f"/{name}/{name}/", "/rosout", "/parameter_events")):
                    topic = re.sub("right|left", "HAND", topic.removeprefix(f"/{name}/"))
                    used.add((topic, re.sub("/(msg|srv)/", "/", kind)))
    listed = {**table("Topics"), **table("Services"), **table("Between the nodes")}
    assert used == {(topic, cells[0]) for topic, cells in listed.items() if topic != "/intents"}


def test_every_field_of_an_estimate_is_documented():
    assert list(table("`IntentionEstimate`")) == list(IntentionEstimate.get_fields_and_field_types())


def test_every_launch_argument_is_documented():
    source = ast.parse((ROOT / "launch/pipeline.launch.py").read_text())
    arguments = next(ast.literal_eval(line.value) for line in source.body if isinstance(line, ast.Assign))
    documented = {name: cells[0] for name, cells in table("Launch arguments").items()}
    assert documented == {name: default for name, (default, _) in arguments.items()}
