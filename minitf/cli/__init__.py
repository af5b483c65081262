"""The `minitf` command.

Each subcommand is a module in `COMMANDS`. The first line of its docstring is its help, and it has
`add_arguments(parser)` and `run(arguments)`. `run` may return an exit status.
"""

from __future__ import annotations

import argparse
import importlib
import io
import sys
from collections.abc import Sequence

import minitf
from minitf.cli.errors import UsageError

__all__ = ["main"]

COMMANDS = ["demo", "explain", "run", "show", "tutorials"]


def main(argv: Sequence[str] | None = None) -> int:
    """Run one subcommand, and return the exit status: 2 for a mistake in what was typed."""
    modules = {name: importlib.import_module(f"minitf.cli.{name}") for name in COMMANDS}
    parser = argparse.ArgumentParser(
        prog="minitf", description=_summary(minitf.__doc__), allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=f"minitf {minitf.__version__}")
    subparsers = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND")
    for name, module in modules.items():
        subparser = subparsers.add_parser(
            name,
            help=_summary(module.__doc__),
            description=module.__doc__,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,  # Or a new option could break a command that works today.
        )
        module.add_arguments(subparser)
    words = list(sys.argv[1:] if argv is None else argv)
    if words and words[0] in modules:  # A subcommand may see its words before argparse does.
        words[1:] = getattr(modules[words[0]], "prepare", list)(words[1:])
    arguments = parser.parse_args(words)
    if arguments.command is None:
        parser.print_help()
        return 0
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every terminal has ∂.
    try:
        return modules[arguments.command].run(arguments) or 0
    except BrokenPipeError:
        return 1
    except (UsageError, OSError) as error:
        print(f"minitf {arguments.command}: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _summary(docstring: str | None) -> str:
    return (docstring or "").partition("\n")[0]
