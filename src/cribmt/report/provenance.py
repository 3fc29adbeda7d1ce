"""How the results came about: the models, the cleaning, the time taken, the data and the versions."""

import hashlib
import json
import math
from collections import defaultdict
from datetime import timedelta

from cribmt.report import plots
from cribmt.report.analyses import Blocks
from cribmt.report.plots import Plot
from cribmt.report.study import Study, TrainedModel
from cribmt.report.tables import Table
from cribmt.text.clean import Cleaning


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def _model_row(model: TrainedModel) -> list[object]:
    shape, last = model.recipe.architecture, model.epochs[-1]
    losses = [epoch.dev_loss for epoch in model.epochs if epoch.dev_loss is not None]
    return [
        model.label,
        f"{shape.width} × {shape.encoder_layers}+{shape.decoder_layers}",
        f"{model.recipe.training.optimizer} ({model.recipe.engine})",
        last.epoch,
        last.updates,
        f"{math.exp(min(losses)):.2f}" if losses else None,
        _clock(last.seconds),
    ]


def training_blocks(study: Study) -> Blocks:
    curves = {
        model.label: {epoch.epoch: epoch.dev_loss for epoch in model.epochs if epoch.dev_loss is not None}
        for model in study.models
    }
    if curves := {label: points for label, points in curves.items() if points}:
        yield Plot("training", "Dev loss after each epoch", plots.lines(curves, "Epoch", "Nats per subword"))
    if study.models:
        header = ["Model", "Width × layers", "Optimiser", "Epochs", "Updates", "Dev perplexity", "Time"]
        yield Table.of("models", "Models", header, map(_model_row, study.models), labels=3)


def record_blocks(study: Study) -> Blocks:
    header = [field.replace("_", " ").capitalize() for field in Cleaning.model_fields]
    counts = ([value for _, value in row] for row in study.rows("cleaning", Cleaning))
    yield Table.of("cleaning", "Segments that each step of cleaning removed", header, counts, labels=3)

    seconds = defaultdict(list)
    for job in study.jobs:
        if job.benchmark.exists():
            seconds[job.stage].append(float(job.benchmark.read_text().splitlines()[-1].split("\t")[0]))
    times = ([stage, len(found), _clock(sum(found))] for stage, found in seconds.items())
    yield Table.of("time", "Time by stage, summed over its jobs", ["Stage", "Jobs", "Time"], times)

    hashes = []
    for path in study.data:
        with path.open("rb") as file:
            hashes.append([path, hashlib.file_digest(file, "sha256").hexdigest()])
    yield Table.of("data", "Data", ["File", "SHA-256"], hashes, labels=2)
    yield Table.of("versions", "Versions", ["Software", "Version"], versions(study), labels=2)


def versions(study: Study) -> list[list[str]]:
    """From the jobs' logs, since each job may have had its own environment."""
    found = defaultdict(set, snakemake={study.snakemake})
    for job in study.jobs:
        for line in job.log.read_text("utf-8", "replace").splitlines() if job.log.exists() else ():
            if line.startswith("versions: "):
                for name, number in json.loads(line.removeprefix("versions: ")).items():
                    found[name].add(number)
    return [[name, ", ".join(sorted(numbers))] for name, numbers in sorted(found.items())]
