"""The entry point. Each command imports what it needs only when it runs."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from cribmt import __version__
from cribmt.errors import CribmtError


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="cribmt", description="Translation models that read a crib beside the source."
    )
    parser.add_argument("--version", action="version", version=f"cribmt {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    summary = "print the segments of corpus files as the workflow sees them"
    read = commands.add_parser("read", help=summary, description=f"JSON Lines: {summary}.")
    read.add_argument("files", nargs="+", metavar="FILE", help="a table, or line-aligned files as 'train.{lang}'")
    read.add_argument("--languages", required=True, metavar="en,de", help="the languages to read")

    summary = "score translations, and test each against the first"
    compare = commands.add_parser("compare", help=summary, description=f"BLEU and chrF: {summary}.")
    compare.add_argument("--ref", type=Path, required=True, metavar="FILE", help="the references, one per line")
    compare.add_argument("--to", required=True, metavar="LANGUAGE", help="their language, which picks the tokeniser")
    compare.add_argument("baseline", type=Path, metavar="BASELINE", help="translations, line for line")
    compare.add_argument("systems", type=Path, nargs="*", metavar="SYSTEM", help="translations to test against it")
    compare.add_argument("--lowercase", action="store_true", help="ignore case")
    compare.add_argument("--tokenized", action="store_true", help="score Moses, Jieba or MeCab words")
    compare.add_argument("--resamples", type=int, default=1000, metavar="N", help="bootstrap resamples (1000)")
    compare.add_argument("--json", action="store_true", help="print JSON instead of a table")

    stage = commands.add_parser(
        "stage", help="run one step of the workflow, as its rule does", add_help=False, prefix_chars="\0"
    )
    stage.add_argument("arguments", nargs=argparse.REMAINDER)
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    try:
        import_module(f"cribmt.cli.{options.command}").run(options)
    except BrokenPipeError:  # as when piped into head
        os._exit(141)
    except (CribmtError, OSError) as error:
        sys.exit(f"cribmt: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
