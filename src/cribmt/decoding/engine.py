"""A model ready to translate with our own search."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import torch

from cribmt.config.models import Decoding
from cribmt.corpus.store import Array
from cribmt.decoding.backend import Backend, length_limits
from cribmt.decoding.search import beam_search
from cribmt.decoding.vocabulary import Vocabulary
from cribmt.model.devices import Compute
from cribmt.model.inputs import Inputs, Segments, build_inputs
from cribmt.model.int8 import Int8Linear, has_int8
from cribmt.model.storage import load_model
from cribmt.text.subwords import Subwords

_CPU_SOURCES = 512  # the states of a larger batch fall out of the cache
_FEWEST = 8  # sources that are worth a thread of their own


class Engine(Backend):
    def __init__(self, model: Path, subwords: Path, decoding: Decoding, threads: int) -> None:
        self.compute = Compute.choose("auto" if decoding.precision == "int8" else decoding.precision, threads)
        self.model = load_model(model, self.compute.device)
        self._int8 = decoding.precision == "int8" and has_int8(self.compute.device, self.model.blueprint.architecture)
        for name, module in list(self.model.named_modules()):
            if isinstance(module, torch.nn.Linear):
                if self._int8:
                    self.model.set_submodule(name, Int8Linear(module.weight, module.bias, self.compute.dtype))
                else:  # autocast would convert it at every step
                    module.to(self.compute.dtype)
        self.subwords, self.decoding = Subwords(subwords), decoding
        # A step is too short to share among threads, so each takes batches of its own.
        self._workers = threads if self.compute.device.type == "cpu" else 1
        self._vocabulary = cache(self._writable)

    def _writable(self, target: str, slots: bool) -> Vocabulary:
        writable = self.model.blueprint.writable(self.subwords, target, slots)
        return Vocabulary(self.model.output_weight, writable, self.compute.dtype, self._int8)

    def inputs(self, segments: Segments, target: str) -> Inputs:
        blueprint = self.model.blueprint
        return build_inputs(segments, blueprint.fusion, blueprint.tag(self.subwords, target), self.compute.device)

    def search(self, segments: Segments, target: str, slots: bool = True) -> list[list[int]]:
        vocabulary, decoding = self._vocabulary(target, slots), self.decoding

        def found(rows: Array) -> list[list[int]]:
            batch = segments.take(rows)
            inputs, limits = self.inputs(batch, target), length_limits(batch.source)
            with self.compute.autocast():
                return beam_search(self.model, inputs, limits, vocabulary, decoding.beam, decoding.length_penalty)

        batches = list(self._batches(segments.longest))
        with ThreadPoolExecutor(self._workers, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            parts = pool.map(found, batches) if min(len(batches), self._workers) > 1 else map(found, batches)
            return [ids for part in parts for ids in part]

    def _batches(self, lengths: Array) -> Iterator[Array]:
        start, most = 0, max(_FEWEST, -(-len(lengths) // self._workers))
        if self.compute.device.type == "cpu":
            most = min(most, _CPU_SOURCES)
        while start < len(lengths):
            size = np.clip(self.decoding.batch_tokens // (self.decoding.beam * (lengths[start] + 1)), 1, most)
            yield np.arange(start, min(start + size, len(lengths)))
            start += size
