"""The entry point. Each command imports what it needs only when it runs."""

import gc
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from cribmt.cli.options import parse_options
from cribmt.errors import CribmtError, advice


def main(arguments: Sequence[str] | None = None) -> None:
    options, logger = parse_options(arguments), logging.getLogger("cribmt")
    logger.setLevel(logging.INFO)
    logger.handlers, logger.propagate = [logging.StreamHandler()], False
    try:
        import_module(f"cribmt.cli.{options.command}").run(options)
    except BrokenPipeError:  # as when piped into head
        os._exit(141)
    except Exception as error:
        if not (advice(error) or isinstance(error, CribmtError | OSError)):
            raise
        sys.exit(f"cribmt: {advice(error) or error}")
    except KeyboardInterrupt:
        sys.exit(130)


def program() -> None:
    """`main` in a process of its own, whose settings are ours to choose."""
    # A waiting OpenMP thread then gives its core up within a millisecond, to our own kernels or to another job.
    os.environ.setdefault("GOMP_SPINCOUNT", "5000")
    logging.raiseExceptions = False  # a log on a full disk would bury the message in tracebacks
    gc.set_threshold(50_000)  # imports make a million objects that never become garbage
    main()
    gc.freeze()  # nor need Python search them on its way out
