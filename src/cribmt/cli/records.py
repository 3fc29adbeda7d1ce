"""JSON Lines on standard output."""

import json
import sys
from collections.abc import Mapping

_encode = json.JSONEncoder(ensure_ascii=False).encode


def print_record(record: Mapping[str, object]) -> None:
    """In UTF-8, whatever the terminal's encoding."""
    sys.stdout.buffer.write(_encode(record).encode() + b"\n")
