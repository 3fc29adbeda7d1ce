"""Where, and in what precision, a model runs."""

import os
from dataclasses import dataclass

import torch

from cribmt.config.models import Precision
from cribmt.errors import CribmtError

_TYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


@dataclass(frozen=True)
class Compute:
    device: torch.device
    dtype: torch.dtype

    @classmethod
    def choose(cls, precision: Precision, threads: int) -> "Compute":
        """CUDA if there is one. `auto` takes bf16 where the hardware has it."""
        torch.set_num_threads(threads)
        device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        if device.type == "cpu" and os.getenv("CRIBMT_GPUS", "0") != "0":  # a rule sets it
            raise CribmtError(
                f"the config asks for GPUs, but torch {torch.__version__} sees none. Install a build for CUDA; for "
                "conda on a machine without a GPU, set CONDA_OVERRIDE_CUDA and build the environments again."
            )
        if precision != "auto":
            return cls(device, _TYPES[precision])
        if device.type == "cuda":
            return cls(device, torch.bfloat16 if torch.cuda.get_device_capability()[0] >= 8 else torch.float16)
        return cls(device, torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32)

    def autocast(self) -> torch.autocast:
        reduced = self.dtype != torch.float32
        return torch.autocast(self.device.type, self.dtype if reduced else torch.bfloat16, enabled=reduced)

    def __str__(self) -> str:
        name = torch.cuda.get_device_name() if self.device.type == "cuda" else f"CPU × {torch.get_num_threads()}"
        return f"{name}, {str(self.dtype).removeprefix('torch.')}"
