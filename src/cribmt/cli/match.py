"""cribmt match"""

from argparse import Namespace
from itertools import islice

from cribmt.cli.records import print_record
from cribmt.config.base import Direction
from cribmt.config.models import Retrieval
from cribmt.corpus.lines import read_lines
from cribmt.errors import CribmtError
from cribmt.memory.layer import Reader
from cribmt.memory.live import THREADS, Memory
from cribmt.text.words import Words

_BATCH = 10_000


def run(options: Namespace) -> None:
    direction = Direction(options.source, options.target)
    if options.source == options.target:
        raise CribmtError("--from and --to name the same language")
    memory = Memory(Reader(direction, Retrieval(min_score=options.min_score)), THREADS)
    for pattern in options.memory:
        memory.add_files(pattern)
    lines = map(str.strip, read_lines(options.input))
    while texts := list(islice(lines, _BATCH)):
        found = memory.search(Words.of(texts, direction.source), options.top)
        for hits, entry in zip(found, memory.exact(texts, [""] * len(texts)), strict=True):
            matches = [memory.match(hit) for hit in hits]
            if entry and matches:  # of the sources that differ only in case or spacing, the very same
                matches[0] = matches[0]._replace(source=entry.source, target=entry.target)
            print_record({"matches": [match._asdict() for match in matches]})
