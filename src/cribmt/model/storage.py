"""A model on disk: one safetensors file, with its blueprint and format version in the header."""

import json
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from cribmt.config.base import Settings
from cribmt.errors import CribmtError
from cribmt.model.transformer import Blueprint, Transformer

FORMAT = 1


class _Header(Settings):
    format: int
    blueprint: Blueprint


def save_model(path: Path, blueprint: Blueprint, weights: Mapping[str, torch.Tensor]) -> None:
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in weights.items()}
    path.write_bytes(save(tensors, {"cribmt": _Header(format=FORMAT, blueprint=blueprint).model_dump_json()}))


def load_model(path: Path, device: torch.device) -> Transformer:
    try:
        with safe_open(path, "pt") as file:
            header = json.loads(file.metadata()["cribmt"])
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a mapping)
    except (SafetensorError, OSError, KeyError, TypeError) as error:
        raise CribmtError(f"{path} is not a whole cribmt model ({error})") from None
    if header["format"] > FORMAT:
        raise CribmtError(f"{path} has model format {header['format']}, which needs a newer cribmt")
    model = Transformer(Blueprint.model_validate(header["blueprint"]))
    model.load_state_dict(weights)
    return model.to(device).eval()
