"""Stages that scatter over runs of a set's rows, and the one that joins their outputs."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from cribmt.corpus.store import Array, ColumnWriter, Ragged, chunks


class Shard(NamedTuple):
    number: int = 0
    among: int = 1

    def rows(self, total: int) -> Array:
        return np.arange(total * self.number // self.among, total * (self.number + 1) // self.among)


WHOLE = Shard()


def join_shards(*, shards: list[Path], whole: Path) -> None:
    """Put columns, arrays or folders of them end to end."""
    if shards[0].is_dir():
        for path in shards[0].glob("[!.]*"):
            join_shards(shards=[shard / path.name for shard in shards], whole=whole / path.name)
    elif whole.suffix == ".npy":
        np.save(whole, np.concatenate([np.load(shard, "r") for shard in shards]))
    else:
        with ColumnWriter(whole, Ragged.open(shards[0]).values.dtype) as writer:
            for column in map(Ragged.open, shards):
                for rows in chunks(np.arange(len(column))):
                    writer.extend(column.take(rows))
