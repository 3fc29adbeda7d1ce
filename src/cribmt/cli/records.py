"""JSON Lines on standard output."""

import json
import sys
from collections.abc import Mapping


def print_record(record: Mapping[str, object]) -> None:
    """In UTF-8, whatever the terminal's encoding."""
    sys.stdout.buffer.write(json.dumps(record, ensure_ascii=False).encode() + b"\n")
