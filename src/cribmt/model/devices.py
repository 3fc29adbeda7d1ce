"""Where, and in what precision, a model runs."""

from dataclasses import dataclass

import torch

from cribmt.config.models import Precision

_TYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


@dataclass(frozen=True)
class Compute:
    device: torch.device
    dtype: torch.dtype

    @classmethod
    def choose(cls, precision: Precision, threads: int, *, training: bool) -> "Compute":
        """CUDA if there is one. `auto` decodes in fp32 on the CPU, where batches then leave results unchanged."""
        torch.set_num_threads(threads)
        device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        if precision != "auto":
            return cls(device, _TYPES[precision])
        if device.type == "cuda":
            return cls(device, torch.bfloat16 if torch.cuda.get_device_capability()[0] >= 8 else torch.float16)
        return cls(device, torch.bfloat16 if training and torch.cpu._is_avx512_bf16_supported() else torch.float32)

    def autocast(self) -> torch.autocast:
        reduced = self.dtype != torch.float32
        return torch.autocast(self.device.type, self.dtype if reduced else torch.bfloat16, enabled=reduced)

    def __str__(self) -> str:
        name = torch.cuda.get_device_name() if self.device.type == "cuda" else f"CPU × {torch.get_num_threads()}"
        return f"{name}, {str(self.dtype).removeprefix('torch.')}"
