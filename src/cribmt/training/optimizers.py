"""Adam, Muon and the learning rate's schedule."""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor

from cribmt.config.models import Training
from cribmt.model.transformer import Transformer


class Muon(torch.optim.Optimizer):
    """Nesterov momentum, orthogonalised by Newton–Schulz steps (Jordan et al. 2024), at the scale of Adam's
    updates (Liu et al. 2025). It makes the updates of `torch.optim.Muon`, but takes matrices of one shape
    together, and uses bf16 only where the hardware has it."""

    def __init__(self, matrices: Iterable[Tensor], weight_decay: float, dtype: torch.dtype) -> None:
        shapes = defaultdict(list)
        for matrix in matrices:
            shapes[matrix.shape].append(matrix)
        super().__init__([{"params": group} for group in shapes.values()], {"lr": 0.0, "weight_decay": weight_decay})
        self._dtype = torch.bfloat16 if dtype == torch.bfloat16 else torch.float32

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            matrices = group["params"]
            gradients = torch.stack([matrix.grad for matrix in matrices])
            state = self.state[matrices[0]]
            if not state:
                state["momentum"] = torch.zeros_like(gradients)
            momentum = state["momentum"].lerp_(gradients, 0.05)
            updates = self._orthogonalized(gradients.lerp_(momentum, 0.95).to(self._dtype))
            if group["weight_decay"]:
                torch._foreach_mul_(matrices, 1 - group["lr"] * group["weight_decay"])
            scale = 0.2 * max(matrices[0].shape) ** 0.5
            torch._foreach_add_(matrices, updates.float().unbind(), alpha=-group["lr"] * scale)

    @staticmethod
    def _orthogonalized(x: Tensor) -> Tensor:
        tall = x.shape[1] > x.shape[2]
        x = x / x.norm(dim=(1, 2), keepdim=True).clamp_min(1e-7)
        for _ in range(5):
            gram = x.mT @ x if tall else x @ x.mT
            polynomial = torch.baddbmm(gram, gram, gram, beta=-4.7750, alpha=2.0315)
            x = torch.baddbmm(x, *((x, polynomial) if tall else (polynomial, x)), beta=3.4445)
        return x


def build_optimizers(
    model: Transformer, training: Training, total: int, dtype: torch.dtype
) -> list[torch.optim.Optimizer]:
    """Muon takes the layers' matrices. Adam takes the embeddings, biases and norms, or else everything."""
    decay = training.decay(model.blueprint.architecture.width, total)
    matrices = [module.weight for module in model.modules() if isinstance(module, torch.nn.Linear)]
    decayed = [model.output_weight, *(matrices if training.optimizer == "adam" else [])]
    taken = {model.output_weight, *matrices}
    groups = [
        {"params": decayed, "weight_decay": decay},
        {"params": [parameter for parameter in model.parameters() if parameter not in taken], "weight_decay": 0.0},
    ]
    adam = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    return [adam] if training.optimizer == "adam" else [adam, Muon(matrices, decay, dtype)]


def rate_factor(training: Training, update: int, total: int) -> float:
    """The share of the peak learning rate for an update, counted from 1, out of `total`."""
    warmup = training.warmup_updates(total)
    if update <= warmup:
        return update / warmup
    if training.schedule == "inverse_sqrt":
        return (warmup / update) ** 0.5
    return max(1, total - update + 1) / max(1, total - warmup)
