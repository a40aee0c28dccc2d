"""The `wrist-intention` command.

A verb's module imports what it needs inside its function, so that `--help` stays quick.
"""

import importlib
import signal
import sys
from collections.abc import Callable

from wrist_intention.errors import UserError

VERBS = (
    "run",
    "predict",
    "teach",
    "train",
    "evaluate",
    "check",
    "calibrate",
    "record",
    "watch",
    "bundle",
    "forget",
    "pretrain-motion",
    "pretrain-objects",
)


def build_app() -> Callable[..., object]:
    import typer  # here, so that Ctrl-C while it loads is caught

    app = typer.Typer(
        help="Tell a robot what a person is about to do, from wrist motion and wrist cameras.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for verb in VERBS:
        name = verb.replace("-", "_")
        app.command(verb)(getattr(importlib.import_module(f"wrist_intention.cli.{name}"), name))
    return app


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        build_app()(prog_name="wrist-intention")
    except (UserError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
