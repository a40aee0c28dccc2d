"""What both drivers share: a thread that keeps trying, and messages that name the cure."""

import errno
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from wrist_intention.errors import UserError

RETRY_S = 0.5

Settings = TypeVar("Settings", bound=BaseModel)


class Driver(threading.Thread):
    """Runs `_serve` again whenever it ends. `problem` says why nothing is delivered, once that is known."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.problem = ""
        self.delivered = 0
        self.connections = 0
        self._stopping = threading.Event()

    def run(self) -> None:
        while not self._stopping.is_set():
            try:
                self._serve()
            except UserError as error:
                self.problem = str(error)
                self._stopping.wait(RETRY_S)

    def stop(self) -> None:
        """Release the device. One that hangs in a system call is left to the end of the process."""
        self._stopping.set()
        if self.is_alive():
            self.join(timeout=1)

    def _serve(self) -> None:
        raise NotImplementedError


def cannot_open(path: str, error: OSError, group: str, patterns: tuple[str, ...]) -> UserError:
    """Name the cure. `group` may use such devices, and `patterns` find the others under /dev."""
    if error.errno == errno.ENOENT:
        others = sorted(str(other) for pattern in patterns for other in Path("/dev").glob(pattern))
        cure = f"plug it in, or use one of {', '.join(others)}" if others else "plug it in, or try another cable"
        return UserError(f"{path} does not exist: {cure}.")
    if error.errno in (errno.EACCES, errno.EPERM):
        return UserError(f"No permission for {path}: run `sudo usermod -aG {group} $USER`, then log in again.")
    if error.errno in (errno.EBUSY, errno.EAGAIN):
        return UserError(f"{path} is in use: stop the program that `fuser -v {path}` names.")
    return UserError(f"Cannot open {path} ({error}): check that it is the right device.")


def checked(kind: type[Settings], values: Mapping[str, object]) -> Settings:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        if first["type"] == "extra_forbidden":
            raise UserError(f"There is no setting {first['loc'][0]}: use {', '.join(kind.model_fields)}.") from None
        raise UserError(f"The setting {first['loc'][0]} is {first['input']!r}. {first['msg']}.") from None
