"""The entry point. Each command imports what it needs only when it runs."""

import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from cribmt.cli.options import parse_options
from cribmt.errors import CribmtError


def main(arguments: Sequence[str] | None = None) -> None:
    options, logger = parse_options(arguments), logging.getLogger("cribmt")
    logger.setLevel(logging.INFO)
    logger.handlers, logger.propagate = [logging.StreamHandler()], False
    try:
        import_module(f"cribmt.cli.{options.command}").run(options)
    except BrokenPipeError:  # as when piped into head
        os._exit(141)
    except (CribmtError, OSError) as error:
        sys.exit(f"cribmt: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
