"""Runs in fairseq's environment: prints a checkpoint's logits for a source and a target given as symbols."""

import json
import sys

import torch
from fairseq import checkpoint_utils

path, data, source, target = sys.argv[1:]
(model,), _, task = checkpoint_utils.load_model_ensemble_and_task([path], {"data": data})
source_ids = task.source_dictionary.encode_line(source, add_if_not_exist=False).long()
prefix = task.target_dictionary.encode_line(target, add_if_not_exist=False).long().roll(1)
logits = model.eval()(source_ids[None], torch.tensor([len(source_ids)]), prefix[None])[0][0]
print(json.dumps(dict(zip(task.target_dictionary.symbols, logits.T.tolist()))))  # noqa: B905 (Python 3.10)
