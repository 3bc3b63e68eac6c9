"""The last step of every reporting command."""

import sys
from argparse import Namespace
from collections.abc import Callable

from jittest.core.errors import ExitStatus
from jittest.core.files import write_output
from jittest.core.render import FORMATS
from jittest.core.result import Result
from jittest.core.settings import Settings


def emit(
    result: Result,
    args: Namespace,
    settings: Settings,
    abridge: Callable[[Result], Result] | None = None,
) -> ExitStatus:
    """`abridge` shortens the summary format alone, and has no say in the exit status."""
    result.notes += settings.notes
    text = FORMATS[args.format](abridge(result) if abridge and args.format == "summary" else result)
    if args.output is None:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.flush()
    else:
        write_output(args.output, text)
    return result.exit_status(settings.fail_on)
