"""cribmt read"""

import json
import sys
from argparse import Namespace

from cribmt.corpus.read import read_segments
from cribmt.errors import CribmtError


def run(options: Namespace) -> None:
    languages = [code.strip() for code in options.languages.split(",") if code.strip()]
    if len(set(languages)) < 2:
        raise CribmtError("--languages needs at least two codes, such as en,de")
    for pattern in options.files:
        for segment in read_segments(pattern, languages):
            present = {language: text for language, text in segment.items() if text}
            sys.stdout.buffer.write(json.dumps(present, ensure_ascii=False).encode() + b"\n")
