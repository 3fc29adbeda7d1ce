"""cribmt read"""

from argparse import Namespace

from cribmt.cli.records import print_record
from cribmt.corpus.read import read_segments
from cribmt.errors import CribmtError


def run(options: Namespace) -> None:
    languages = list(dict.fromkeys(code.strip() for code in options.languages.split(",") if code.strip()))
    if len(languages) < 2:
        raise CribmtError("--languages needs at least two codes, such as en,de")
    for segment in read_segments(options.files, languages):
        print_record({key: text for key, text in segment.items() if options.details or key in languages})
