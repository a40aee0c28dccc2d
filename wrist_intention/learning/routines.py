"""The routines file: each intention, and the steps by which a person reaches it."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

import yaml
from numpy.random import Generator

from wrist_intention.errors import UserError
from wrist_intention.learning.vocabulary import read_words
from wrist_intention.streaming.spec import MAX_INTENTIONS

MAX_BYTES = 2**20
MAX_DEPTH = 24
MAX_STEPS = 50
MAX_OBJECTS = 1000
MAX_NAME = 200
PHOTOS = "photos"
Kind = Literal["in_order", "any_order", "one_of", "optional"]
KINDS: dict[str, Kind] = {"in order": "in_order", "any order": "any_order", "one of": "one_of", "optional": "optional"}


class Action(NamedTuple):
    verb: str
    object: str = ""


class Group(NamedTuple):
    kind: Kind
    steps: tuple["Action | Group", ...]


@dataclass(frozen=True)
class Routines:
    text: str
    intentions: dict[str, Group]
    photos: dict[str, list[str]] = field(default_factory=dict)
    """For an object, the files or folders of its photographs, as typed."""

    @property
    def numbered(self) -> dict[int, Group]:
        return dict(enumerate(self.intentions.values()))

    @property
    def objects(self) -> list[str]:
        return sorted({action.object for group in self.intentions.values() for action in actions_in(group)} - {""})


def actions_in(step: Action | Group) -> Iterator[Action]:
    if isinstance(step, Action):
        yield step
    else:
        for part in step.steps:
            yield from actions_in(part)


def perform(step: Action | Group, rng: Generator) -> list[Action]:
    """Draw one way of doing it."""
    if isinstance(step, Action):
        return [step]
    order = list(rng.permutation(len(step.steps)) if step.kind in ("any_order", "one_of") else range(len(step.steps)))
    if step.kind == "one_of":
        order = order[:1]
    elif step.kind == "optional" and rng.random() < 0.5:
        order = []
    return [action for index in order for action in perform(step.steps[index], rng)]


def read_routines(path: Path) -> Routines:
    if not path.is_file():
        raise UserError(f"{path} is not a file: give a routines file, such as config/routines.yaml.")
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MiB: is it a routines file?")
    try:
        return parse_routines(path.read_text("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text: save it as UTF-8.") from error
    except UserError as error:
        raise UserError(f"{path}, {error}") from error


def parse_routines(text: str) -> Routines:
    """Every value is read as text, so that `on`, `no` and `1` are names like any other."""
    root = _compose(text)
    if not isinstance(root, yaml.MappingNode) or not root.value:
        raise _mistake(root, "there is no intention: write its name and a colon, then its steps as `- verb: object`")
    routines, spellings = Routines(text, {}), set()
    photos = None
    for key, value in root.value:
        name = _name(key)
        if name.casefold() in spellings:
            raise _mistake(key, f"{name!r} comes twice: join the two under `one_of`, or rename one")
        spellings.add(name.casefold())
        if name.casefold() == PHOTOS and isinstance(value, yaml.MappingNode):
            photos = value
        else:
            routines.intentions[name] = _routine(key, value)
    objects = routines.objects
    if not 0 < len(routines.intentions) <= MAX_INTENTIONS or len(objects) > MAX_OBJECTS:
        raise _mistake(root, f"give from 1 to {MAX_INTENTIONS} intentions, with at most {MAX_OBJECTS} objects")
    for key, value in photos.value if photos else ():
        if _word(key) not in objects:
            raise _mistake(key, f"no step has the object {_word(key)!r}: spell it as the steps do")
        routines.photos[_word(key)] = [_name(node, limit=4096) for node in _items(value)]
    return routines


def _compose(text: str) -> yaml.Node | None:
    try:
        depth = 0
        for event in yaml.parse(text, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise _mistake(event, f"it is nested deeper than the limit of {MAX_DEPTH}: flatten the groups")
        root: yaml.Node | None = yaml.compose(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UserError(
            f"line {line}: this is not YAML ({error.problem}): indent with spaces, put a space after each "
            "colon and dash, close every bracket, and quote a name that has a colon."
        ) from error
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise UserError(f"line {line}: there is a control character: save the file as plain UTF-8 text.") from error
    return root


def _routine(key: yaml.Node, value: yaml.Node) -> Group:
    routine = _group("in_order", value, [MAX_STEPS * 2])
    if sum(1 for _ in actions_in(routine)) > MAX_STEPS:
        raise _too_long(key)
    if _may_be_empty(routine):
        raise _mistake(key, "every step is optional: an intention needs one that always happens")
    return routine


def _group(kind: Kind, node: yaml.Node, allowance: list[int]) -> Group:
    """`allowance` counts down over the whole routine, which bounds what anchors can multiply."""
    if not node.value:
        raise _mistake(node, "there are no steps here: list them as `- verb: object`")
    if kind == "in_order" and isinstance(node, yaml.ScalarNode):
        raise _mistake(node, "the steps must be a list: put each on a line of its own, as `- verb: object`")
    steps = []
    for item in _items(node):
        allowance[0] -= 1
        if allowance[0] < 0:
            raise _too_long(node)
        steps.append(_step(item, allowance))
    return Group(kind, tuple(steps))


def _step(node: yaml.Node, allowance: list[int]) -> Action | Group:
    if isinstance(node, yaml.SequenceNode):
        return _group("in_order", node, allowance)
    if isinstance(node, yaml.ScalarNode):
        if ":" in _word(node):
            raise _mistake(
                node, f"{node.value!r} reads as one word: write `verb: object`, with a space after the colon"
            )
        if " " in _word(node) and _word(node).split()[-1] in {name.split()[-1] for name in read_words()[1]}:
            raise _mistake(node, f"{node.value!r} seems to be a verb and an object: write it as `verb: object`")
        return Action(_word(node))
    if len(node.value) != 1:
        raise _mistake(node, "a step has one verb: begin each with a dash of its own")
    key, value = node.value[0]
    if kind := KINDS.get(_word(key).replace("-", " ")):
        return _group(kind, value, allowance)
    if not isinstance(value, yaml.ScalarNode):
        groups = ", ".join(KINDS.values())
        raise _mistake(key, f"{_word(key)!r} takes one object: to group steps or offer a choice, use one of {groups}")
    return Action(_word(key), _word(value) if value.value else "")


def _may_be_empty(step: Action | Group) -> bool:
    if isinstance(step, Action):
        return False
    return step.kind == "optional" or (any if step.kind == "one_of" else all)(map(_may_be_empty, step.steps))


def _items(node: yaml.Node) -> list[yaml.Node]:
    return list(node.value) if isinstance(node, yaml.SequenceNode) else [node]


def _name(node: yaml.Node, limit: int = MAX_NAME) -> str:
    name = unicodedata.normalize("NFC", " ".join(node.value.split())) if isinstance(node, yaml.ScalarNode) else ""
    if not 0 < len(name) <= limit or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise _mistake(node, f"a name is needed here: write plain words, of at most {limit} characters")
    return name


def _word(node: yaml.Node) -> str:
    return unicodedata.normalize("NFKC", _name(node)).lower().replace("_", " ").rstrip(".")


def _too_long(node: yaml.Node) -> UserError:
    return _mistake(node, f"the routine has more than the limit of {MAX_STEPS} steps: split it into several")


def _mistake(place: yaml.Node | yaml.Event | None, sentence: str) -> UserError:
    return UserError(f"line {place.start_mark.line + 1 if place and place.start_mark else 1}: {sentence}.")
