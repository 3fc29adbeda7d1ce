"""Label-smoothed cross-entropy, fused with the output layer."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import FunctionCtx
from torch.nn import functional

from cribmt.model.copying import Choice
from cribmt.model.kernels import array, has_kernels, in_parallel
from cribmt.model.packing import filled
from cribmt.model.softmax import padded_words, softmax_errors

# Logits held at once: few enough to stay in a CPU's cache, or enough to keep a GPU busy.
_LOGITS = {"cpu": 2**22, "cuda": 2**27}


def output_loss(
    states: Tensor, weight: Tensor, targets: Tensor, smoothing: float, dtype: torch.dtype, choice: Choice | None = None
) -> tuple[Tensor, Tensor]:
    """The smoothed loss and the plain negative log-likelihood, both summed over tokens.

    With logits z = h Wᵀ, the loss is nll + ε (z_y − mean z). The second term needs no logits.
    A copy head adds the likelihood of its mixture. There the vocabulary's probability is a constant, so the
    vocabulary learns every subword, even those that could be copied.
    """
    with torch.autocast(states.device.type, enabled=False):
        loss, p = _OutputLoss.apply(states.float(), weight, targets, smoothing, dtype, torch.is_grad_enabled())
        if choice is None:
            return loss, -p.log().sum()
        nll = -choice.probability(targets, p).clamp_min(1e-30).log().sum()
        return loss + nll, nll.detach()


def _to_errors(logits: Tensor, y: Tensor, certainty: float, likelihoods: Tensor) -> None:
    """Turns logits into their softmax, less `certainty` at each target. Fills in the targets' probabilities."""
    if has_kernels(logits):
        z, targets, p_y = map(array, (logits, y, likelihoods))
        in_parallel(lambda rows: softmax_errors(z[rows], targets[rows], certainty, p_y[rows]), len(z), z.size)
        return
    # Small probabilities underflow in fp16.
    p = logits.softmax(1, dtype=torch.float32 if logits.dtype == torch.float16 else logits.dtype)
    places = (torch.arange(len(p), device=p.device), y)
    likelihoods[:] = p[places].float().clamp_min(1e-37)
    logits.copy_(p.index_put_(places, (likelihoods - certainty).to(p.dtype)))


class _OutputLoss(torch.autograd.Function):
    """Takes the gradients chunk by chunk on the way forward, so that the (N, V) logits are never stored."""

    @staticmethod
    def forward(
        context: FunctionCtx, h: Tensor, w: Tensor, y: Tensor, epsilon: float, dtype: torch.dtype, learn: bool
    ) -> tuple[Tensor, Tensor]:
        """The loss, and each target's probability."""
        low_h, low_w = functional.pad(h.to(dtype), (0, 0, 0, filled(len(h)) - len(h))), padded_words(w.to(dtype))
        h_gradient, w_gradient = torch.empty_like(h), torch.zeros_like(w)
        likelihoods = h.new_empty(len(h))
        size = max(256, _LOGITS[h.device.type] // len(w) // 32 * 32)
        for start in range(0, len(h), size):
            rows = slice(start, start + size)
            logits = low_h[rows] @ low_w.T  # (size, V)
            count = len(y[rows])  # the other rows are fillers, whose states and logits are zero
            logits[:count, len(w) :] = -torch.inf
            _to_errors(logits[:count], y[rows], 1 - epsilon, likelihoods[rows])
            if learn:
                h_gradient[rows] = (logits @ low_w)[:count]
                w_gradient += (logits.T @ low_h[rows])[: len(w)]
        mean_w = w.mean(0)
        if learn:
            context.save_for_backward(
                h_gradient.sub_(mean_w, alpha=epsilon), w_gradient.sub_(h.sum(0), alpha=epsilon / len(w))
            )
        context.mark_non_differentiable(likelihoods)
        return epsilon * (h * (w.index_select(0, y) - mean_w)).sum() - likelihoods.log().sum(), likelihoods

    @staticmethod
    def backward(context: Any, scale: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        h_gradient, w_gradient = context.saved_tensors
        return h_gradient * scale, w_gradient * scale, None, None, None, None
