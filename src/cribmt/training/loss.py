"""Label-smoothed cross-entropy, fused with the output layer."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import FunctionCtx

from cribmt.model.copying import Choice

# Logits held at once: few enough to stay in a CPU's cache, or enough to keep a GPU busy.
_LOGITS = {"cpu": 2**20, "cuda": 2**27}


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


class _OutputLoss(torch.autograd.Function):
    """Takes the gradients chunk by chunk on the way forward, so that the (N, V) logits are never stored."""

    @staticmethod
    def forward(
        context: FunctionCtx, h: Tensor, w: Tensor, y: Tensor, epsilon: float, dtype: torch.dtype, learn: bool
    ) -> tuple[Tensor, Tensor]:
        """The loss, and each target's probability."""
        low_h, low_w = h.to(dtype), w.to(dtype)
        h_gradient, w_gradient = torch.empty_like(h), torch.zeros_like(w)
        likelihoods = h.new_empty(len(h))
        size = max(256, _LOGITS[h.device.type] // len(w))
        for start in range(0, len(h), size):
            rows = slice(start, start + size)
            logits = low_h[rows] @ low_w.T  # (size, V)
            # Small probabilities underflow in fp16.
            p = logits.softmax(1, dtype=torch.float32 if dtype == torch.float16 else dtype)
            places = (torch.arange(len(p), device=p.device), y[rows])
            p_y = likelihoods[rows] = p[places].float().clamp_min(1e-37)
            if learn:
                errors = p.index_put_(places, (p_y - (1 - epsilon)).to(p.dtype)).to(dtype)
                h_gradient[rows] = errors @ low_w
                w_gradient += errors.T @ low_h[rows]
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
