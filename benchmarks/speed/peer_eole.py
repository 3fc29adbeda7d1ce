"""eole's trainer, on the text that was written for fairseq."""

import json
import re

from benchmarks.speed.measure import WORK, Figure, pip_environment, run
from benchmarks.speed.peer_fairseq import TEXT
from cribmt.config.models import Architecture


def throughput(preset: str, updates: int) -> Figure:
    """Its own count of target tokens a second, after as many updates again."""
    shape = Architecture.model_validate(preset)
    config = {
        "data": {"help": {"path_src": f"{TEXT}/train.source", "path_tgt": f"{TEXT}/train.target"}},
        "src_vocab": f"{TEXT}/dict.txt",
        "share_vocab": True,
        "report_every": updates,
        "seed": 1,
        "model": {
            "architecture": "transformer",
            "hidden_size": shape.width,
            "transformer_ff": shape.feed_forward,
            "heads": shape.heads,
            "encoder": {"layers": shape.encoder_layers},
            "decoder": {"layers": shape.decoder_layers},
            "embeddings": {"word_vec_size": shape.width, "position_encoding_type": "SinusoidalConcat"},
            "share_embeddings": True,
            "share_decoder_embeddings": True,
        },
        "training": {
            "model_path": f"{WORK}/eole",
            "train_steps": 2 * updates,
            "batch_type": "tokens",
            "batch_size": 2048,
            "num_workers": 0,
            "compute_dtype": "bf16",
            "self_attn_backend": "pytorch",
            "optim": "adamw",
            "learning_rate": 0.0005,
            "label_smoothing": 0.1,
            "dropout": [shape.dropout],
            "attention_dropout": [0.0],
        },
    }
    (WORK / "eole.yaml").write_text(json.dumps(config))
    eole = pip_environment("eole", ["torch==2.13.0", "eole==0.6.4", "aiohttp"]) / "bin" / "eole"
    done = run(eole, "train", "-config", WORK / "eole.yaml")
    return Figure(float(re.findall(r"/ *(\d+) tok/s", done.output)[-1]), done.megabytes, "bf16")
