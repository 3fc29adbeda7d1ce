"""Beam search over a batch, with cached decoder states. Finished sources leave the batch."""

import torch
from torch import Tensor

from cribmt.model.attention.padded import Cache
from cribmt.model.inputs import Inputs
from cribmt.model.transformer import Transformer
from cribmt.text.subwords import EOS


@torch.inference_mode()
def beam_search(
    model: Transformer, inputs: Inputs, limits: Tensor, writable: Tensor, beam: int, length_penalty: float
) -> list[list[int]]:
    """The best hypothesis for each source: its log-probability over its length ** `length_penalty`.

    `limits` (B,) caps each hypothesis's subwords, and `writable` (V,) says which may be written. A source is
    finished once `beam` hypotheses have ended among the `beam` best of a step, as in fairseq. Nothing that
    happens to a source depends on the others.
    """
    device, count = model.device, len(limits)
    encoded, caches = model.encode(inputs), [Cache() for _ in model.layers]
    words = writable.nonzero()[:, 0]
    output_weight, end = model.output_weight[words].T, int((words < EOS).sum())
    columns = (writable.cumsum(0) - 1).clamp_min(0)  # (V,) each id's place among the words

    sources = torch.arange(count, device=device)  # (B,) those still searched
    prefixes = torch.full((count, 1, 1), EOS, device=device)  # (B, K, T)
    scores = torch.zeros(count, 1, device=device)  # (B, K)
    parents = sources
    endings = torch.zeros_like(sources)
    best_scores = torch.full((count,), -torch.inf, device=device)
    best = torch.full((count, int(limits.max()) + 1), EOS, device=device)

    for length in range(best.shape[1]):
        states, choice = model.step(prefixes, parents, encoded, caches)
        rows, width = scores.shape
        if choice is None:
            log_p = (states @ output_weight).log_softmax(1, dtype=torch.float32)  # (B * K, words)
        else:
            p = (states @ output_weight).softmax(1, dtype=torch.float32).mul_(choice.write[:, None])
            log_p = p.scatter_add_(1, columns[choice.ids], choice.copy * writable[choice.ids]).log_()
        # No translation is empty.
        ended = scores + (log_p[:, end].view(rows, width) if length else -torch.inf)
        log_p[:, end] = -torch.inf
        top, choices = _top(log_p, beam)
        scores, order = (scores[:, :, None] + top.view(rows, width, -1)).flatten(1).topk(top.shape[1])
        origins, choices = order // top.shape[1], choices.view(rows, -1).gather(1, order)

        at_limit = limits == length
        threshold = torch.cat([scores, ended], 1).topk(scores.shape[1]).values[:, -1:]
        accepted = (ended >= threshold) | at_limit[:, None]
        endings = endings + accepted.sum(1)
        final, which = (ended.masked_fill(~accepted, -torch.inf) / (length + 1) ** length_penalty).max(1)
        better = (final > best_scores[sources]).nonzero()[:, 0]
        best_scores[sources[better]] = final[better]
        best[sources[better], :length] = prefixes[better, which[better], 1:]

        parents = origins + width * torch.arange(rows, device=device)[:, None]
        prefixes = torch.cat([prefixes.flatten(0, 1)[parents], words[choices, None]], 2)
        unfinished = endings < beam
        if choice:  # a copy head is so sure that poor hypotheses end before the best does
            unfinished |= scores[:, 0] / (length + 1) ** length_penalty > best_scores[sources]
        alive = (unfinished & ~at_limit).nonzero()[:, 0]
        if not len(alive):
            break
        if len(alive) < rows:
            sources, prefixes, scores, parents, endings, limits = (
                tensor[alive] for tensor in (sources, prefixes, scores, parents, endings, limits)
            )
            encoded = encoded.select(alive)
        parents = parents.flatten()
    return [row[: row.index(EOS)] for row in best.tolist()]


def _top(log_p: Tensor, count: int, block: int = 64) -> tuple[Tensor, Tensor]:
    """As `topk`, which is slow on long rows: the best entries lie in the blocks with the best maxima."""
    rows, width = log_p.shape
    whole = width // block
    if whole <= count:
        return log_p.topk(min(count, width - 1))
    blocks = log_p[:, : whole * block].view(rows, whole, block).amax(2).topk(count).indices
    steps = torch.arange(width, device=log_p.device)
    columns = (blocks[:, :, None] * block + steps[:block]).flatten(1)
    columns = torch.cat([columns, steps[whole * block :].expand(rows, -1)], 1)
    top, places = log_p.gather(1, columns).topk(count)
    return top, columns.gather(1, places)
