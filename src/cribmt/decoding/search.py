"""Beam search over a batch, with cached decoder states. Finished sources leave the batch."""

from typing import NamedTuple

import numpy as np
import torch
from numba import njit

from cribmt.corpus.store import Array
from cribmt.decoding.vocabulary import Vocabulary
from cribmt.model.attention.keys import Cache
from cribmt.model.copying import RUN
from cribmt.model.inputs import Inputs
from cribmt.model.packing import rounded, to_device
from cribmt.model.transformer import Transformer
from cribmt.text.subwords import EOS

_BITS = 4  # a batch shrinks eight times on its way to half its size


class _Ends(NamedTuple):
    """For each source, how its hypotheses have ended so far."""

    limits: Array
    counts: Array
    scores: Array  # of the best
    best: Array  # (B, T) its subwords, then EOS
    done: Array


@torch.inference_mode()
def beam_search(
    model: Transformer, inputs: Inputs, limits: Array, vocabulary: Vocabulary, beam: int, length_penalty: float
) -> list[list[int]]:
    """The best hypothesis for each source: its log-probability over its length ** `length_penalty`.

    `limits` (B,) caps each hypothesis's subwords. A source is finished once `beam` hypotheses have ended among
    the `beam` best of a step, as in fairseq. Nothing that happens to a source depends on the others.
    """
    device, count = model.device, len(limits)
    encoded, caches = model.encode(inputs), [Cache() for _ in model.layers]
    best = np.full((count, limits.max() + 1), EOS, np.int32)
    ends = _Ends(limits, np.zeros(count, int), np.full(count, -np.inf), best, np.zeros(count, bool))
    sources = np.arange(count)  # (B,) those in the batch
    prefixes = np.full((count, 1, RUN), EOS, np.int32)  # (B, K, RUN + T)
    scores, parents = np.zeros((count, 1), np.float32), sources[:, None]  # (B, K)

    while alive := np.count_nonzero(~ends.done[sources]):
        if (size := rounded(int(alive), _BITS)) < len(sources):
            kept = np.argsort(ends.done[sources], kind="stable")[:size]
            sources, prefixes, scores, parents = sources[kept], prefixes[kept], scores[kept], parents[kept]
            encoded = encoded.select(to_device(kept, device))
        length, latest = prefixes.shape[2] - RUN, to_device(prefixes[:, :, -RUN:][:, :, ::-1].copy(), device)
        states, choice = model.step(latest, length, to_device(parents.ravel(), device), encoded, caches)
        log_p, ids = vocabulary.best(states, choice, beam)
        penalty = float(length + 1) ** length_penalty
        prefixes, scores, parents = _advance(ends, sources, prefixes, scores, log_p, ids, penalty, choice is not None)
    return [row[: row.index(EOS)] for row in best.tolist()]


@njit(cache=True, nogil=True)
def _advance(
    ends: _Ends, sources: Array, prefixes: Array, scores: Array, log_p: Array, ids: Array, penalty: float, copies: bool
) -> tuple[Array, Array, Array]:
    """Ends some hypotheses, and gives the best ways to go on: their prefixes, scores and parents."""
    rows, width, size = prefixes.shape
    beam, length = ids.shape[1], size - RUN
    longer = np.full((rows, beam, size + 1), EOS, np.int32)
    better, parents = np.zeros((rows, beam), np.float32), np.zeros((rows, beam), np.int64)
    taken, ended = np.empty(width, np.int64), np.empty(width, np.float32)
    for row in range(rows):
        source = sources[row]
        if ends.done[source]:
            continue
        first = row * width
        for k in range(width):  # no translation is empty
            taken[k], ended[k] = 0, scores[row, k] + log_p[first + k, beam] if length else -np.inf
        for place in range(beam):  # each hypothesis's subwords are sorted, so this is a merge
            parent, top = 0, np.float32(-np.inf)
            for k in range(width):
                score = scores[row, k] + log_p[first + k, taken[k]]
                if score > top:
                    parent, top = k, score
            better[row, place], parents[row, place] = top, first + parent
            for i in range(size):
                longer[row, place, i] = prefixes[row, parent, i]
            longer[row, place, size] = ids[first + parent, taken[parent]]
            taken[parent] += 1
        at_limit = length == ends.limits[source]
        for k in range(width):
            ahead = 0
            for other in range(beam):
                ahead += (better[row, other] > ended[k]) + (other < width and ended[other] > ended[k])
            if ahead < beam or at_limit:
                ends.counts[source] += 1
                if ended[k] / penalty > ends.scores[source]:
                    ends.scores[source] = ended[k] / penalty
                    for i in range(length):
                        ends.best[source, i] = prefixes[row, k, RUN + i]
        # A copy head is so sure that poor hypotheses end before the best does.
        hopeful = copies and better[row, 0] / penalty > ends.scores[source]
        ends.done[source] = at_limit or (ends.counts[source] >= beam and not hopeful)
    return longer, better, parents
