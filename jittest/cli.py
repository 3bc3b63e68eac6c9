"""Dispatch, and the one error handler. Imports wait until needed, so that start-up stays short."""

import sys
lazy import gc
lazy import importlib
lazy import io
lazy import signal
lazy import traceback
lazy import warnings

from jittest import __version__
from jittest.commands import COMMANDS, GROUPS
lazy from jittest.commands._values import Parser
lazy from jittest.core.errors import CannotCheck, ExitStatus, suggest
lazy from jittest.core.text import for_terminal


def main(argv: list[str] | None = None) -> int:
    name, *arguments = (sys.argv[1:] if argv is None else argv) or ["--help"]
    if name == "help":
        return main([*arguments, "--help"])
    if name == "--version":
        print(f"jittest {__version__}")
        return 0
    if name in ("-h", "--help"):
        print(_overview())
        return 0
    return _handle_errors(name, arguments)


def _overview() -> str:
    lines = ["usage: jittest COMMAND [options]    (jittest COMMAND --help lists the options)"]
    for heading, commands in GROUPS.items():
        lines += ["", f"{heading}:"]
        lines += [f"  {name:<16}{purpose}" for name, purpose in commands.items()]
    return "\n".join(lines)


def _handle_errors(name: str, arguments: list[str]) -> int:
    # Unwinding on these, as on Ctrl-C, is what removes child processes and scratch folders.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.default_int_handler)
    warnings.simplefilter("ignore", SyntaxWarning)  # about the project's code, which we parse
    gc.set_threshold(50_000)  # syntax trees are many small objects, none of them garbage
    sys.setrecursionlimit(
        5_000
    )  # each elif is a level of its tree, and takes several frames to walk
    if isinstance(sys.stdout, io.TextIOWrapper):  # a project's text may not fit the locale
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return _dispatch(name, arguments)
    except KeyboardInterrupt:
        print("jittest: interrupted", file=sys.stderr)
        return ExitStatus.INTERRUPTED
    except (CannotCheck, OSError) as error:
        message = str(error)
    except Exception:
        message = f"{traceback.format_exc()}This is a bug in jittest, not in your project."
    finally:
        gc.freeze()  # spares the collection at exit
    print(f"jittest: {for_terminal(message)}", file=sys.stderr)
    return ExitStatus.CANNOT_CHECK


def _dispatch(name: str, arguments: list[str]) -> int:
    if name not in COMMANDS:
        raise CannotCheck(f"no command {name!r}.{suggest(name, COMMANDS)}", "See `jittest --help`.")
    command = importlib.import_module(f"jittest.commands.{name.replace('-', '_')}")
    parser = Parser(f"jittest {name}", description=COMMANDS[name])
    command.configure(parser)
    return int(command.execute(parser.parse_args(arguments)))
