"""A ROS parameters file, sorted out by node.

ROS itself would silently skip the section `anticipation` for a node in a namespace, and any section that is misspelt.
"""

import sys
from collections.abc import Iterator, Mapping
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import yaml

from wrist_intention.errors import UserError

MAX_BYTES = 2**18
MAX_ENTRIES = 10_000
MAX_DEPTH = 12
MARKER = "ros__parameters"
SCALARS = (bool, int, float, str)

Parameters = dict[str, Any]


def read_parameters(path: Path, executables: Mapping[str, str], namespace: str) -> dict[str, Parameters]:
    """Return the parameters of each node that `executables` names.

    A section applies by a wildcard, by the node's executable (`imu`), by its name or by its full name, and the
    later of these wins.
    """
    sections = _sections(path)
    parameters: dict[str, Parameters] = {name: {} for name in executables}
    unused = set(sections)
    for name, executable in executables.items():
        full = f"{namespace}/{name}".lstrip("/")
        wild = [key for key in sections if "*" in key and (fnmatch(full, key) or fnmatch(f"/{full}", key))]
        for key in (*sorted(wild, key=len), executable, name, full):
            parameters[name] |= sections.get(key, {})
            unused.discard(key)
    for key in sorted(unused):
        print(f"warning: {path}: {key!r} is none of this graph's nodes: {', '.join(executables)}.", file=sys.stderr)
    return parameters


def _sections(path: Path) -> dict[str, Parameters]:
    sections: dict[str, Parameters] = {}
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES >> 10} KiB")
        for count, (keys, value) in enumerate(_leaves(yaml.safe_load(content), ())):
            if count > MAX_ENTRIES:
                raise ValueError(f"it has more than {MAX_ENTRIES} entries")
            if value is None or value == {}:
                continue
            if MARKER not in keys[1:-1]:
                raise ValueError(f"{'.'.join(keys) or 'its content'} is not below a node's name and {MARKER}")
            if not all(isinstance(item, SCALARS) for item in (value if isinstance(value, list) else [value])):
                raise ValueError(f"{keys[-1]} is neither text, a number, true, false nor a list of those")
            at = keys.index(MARKER)
            node = "/".join(key.strip("/") for key in keys[:at])
            sections.setdefault(node, {})[".".join(keys[at + 1 :])] = value
    except (OSError, yaml.YAMLError, ValueError, RecursionError) as error:
        reason = " ".join(str(error).split())
        raise UserError(f"Cannot use the parameters in {path} ({reason}): follow config/params.yaml.") from error
    return sections


def _leaves(value: Any, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    if len(keys) > MAX_DEPTH:
        raise ValueError(f"it is nested more than {MAX_DEPTH} deep")
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from _leaves(inner, (*keys, str(key)))
    else:
        yield keys, value
