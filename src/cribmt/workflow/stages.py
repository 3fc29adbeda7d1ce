"""The stage targets: for each, the first output of every job in it."""

from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from cribmt.config.base import Direction
from cribmt.report.study import PIVOT, Job, Study, TrainedModel
from cribmt.workflow import layout
from cribmt.workflow.models import retrieval_name
from cribmt.workflow.plan import Plan


def stage_files(plan: Plan) -> dict[str, list[str]]:
    stages = {
        "prepare": _prepare(plan),
        "preprocess": _preprocess(plan),
        "pivot": _model(plan, plan.models.pivot) if plan.models.pivot else [],
        "synthesize": _synthesize(plan),
        "retrieve": _retrieve(plan),
        "mask": _mask(plan),
        "train": _train(plan),
        "translate": plan.runs.by_folder,
        "evaluate": _evaluate(plan),
        "report": [layout.REPORT],
    }
    return {
        stage: [path for file in dict.fromkeys(files) for path in (*plan.pieces(file), file)]
        for stage, files in stages.items()
    }


def _prepare(plan: Plan) -> Iterator[str]:
    for name, corpus in plan.config.corpora.items():
        if corpus.download:
            yield from [*plan.corpora.packs(name).values(), layout.DOWNLOAD.format(corpus=name)]


def cleaned(plan: Plan) -> list[dict[str, str]]:
    """The wildcards of each set of training pairs."""
    found = [("train", direction) for direction in plan.config.directions]
    for recipe in plan.models.recipes.values():
        found += [("pivot" if recipe.pivot_corpora else "train", direction) for direction in recipe.directions]
    return [{"use": use, "direction": str(direction)} for use, direction in dict.fromkeys(found)]


def _preprocess(plan: Plan) -> Iterator[str]:
    yield from (layout.PART.format(corpus=name, part=part) for name, part in plan.corpora.parts)
    yield from [*plan.corpora.held_out("train"), layout.SUBWORDS]
    for name in ["train", "dev", *(run.set_name for run in plan.runs)]:
        yield from (path.format(set=name) for path in (layout.TEXT, layout.WORDS, layout.IDS))
    yield from (layout.PAIRS.format(**names) for names in cleaned(plan))
    yield from (layout.TEST_SET.format(corpus=trial.test_set) for trial in plan.runs.trials.values())
    yield layout.TABLE.format(table="cleaning")


def _model(plan: Plan, name: str) -> Iterator[str]:
    if name in plan.models.trained_by("fairseq"):
        yield from (
            path.format(model=name) for path in (layout.FAIRSEQ_TEXT, layout.FAIRSEQ_DATA, layout.FAIRSEQ_TRAINED)
        )
    yield layout.MODEL.format(model=name)


def _synthesize(plan: Plan) -> Iterator[str]:
    """A system that is its own pivot makes its sentences when it translates."""
    pivot = plan.models.pivot
    feeds = [
        (part, feed)
        for name in plan.models.recipes
        for part in ("train", "dev")
        for feed in plan.models.feeds(name, part)
    ]
    feeds += [(run.set_name, run.feed) for run in plan.runs if run.pivot == pivot]
    for set_name, feed in feeds:
        if pivot and feed.auxiliary:
            yield from [*plan.synthetic_shards(set_name, pivot, feed.direction.source), str(feed.auxiliary)]


def _lookups(plan: Plan) -> Iterator[tuple[str, str, Direction]]:
    """Each set, retrieval and direction that needs examples."""
    for recipe in plan.models.recipes.values():
        if recipe.retrieval:
            yield from (
                (part, retrieval_name(recipe.retrieval), d) for part in ("train", "dev") for d in recipe.directions
            )
    for run in plan.runs:
        if run.retrieval:
            yield run.set_name, retrieval_name(run.retrieval), run.feed.direction


def _retrieve(plan: Plan) -> Iterator[str]:
    for set_name, retrieval, direction in _lookups(plan):
        yield layout.INDEX.format(direction=direction, engine=plan.retrievals[retrieval].engine)
        yield from plan.vectors(retrieval, direction)
        for path in (layout.CANDIDATES, layout.MATCHES):
            yield path.format(set=set_name, retrieval=retrieval, direction=direction)


def _mask(plan: Plan) -> Iterator[str]:
    models = plan.models
    feeds = [(name, feed) for name in models.recipes for part in ("train", "dev") for feed in models.feeds(name, part)]
    for name, feed in feeds + [(run.model, run.feed) for run in plan.runs if run.model]:
        if feed.examples:
            links = layout.PHRASES if models.recipes[name].fusion.example == "marked" else layout.ALIGNER
            yield from [links.format(direction=feed.direction), str(feed.examples)]


def _train(plan: Plan) -> Iterator[str]:
    for name in filter(plan.models.users, plan.models.recipes):
        yield from _model(plan, name)
    yield from (layout.PACKAGE.format(folder=folder) for folder in plan.folders)


def _evaluate(plan: Plan) -> Iterator[str]:
    yield from (layout.TRIAL_TABLE.format(trial=trial, table="scores") for trial in plan.runs.trials)
    yield layout.SCORES
    for table in plan.analyses.trials:
        yield from plan.analyses.parts(table)
    yield from (layout.MASKED_TRANSLATIONS.format(trial=trial) for trial in plan.analyses.trials.get("robustness", ()))
    yield from (layout.TABLE.format(table=table) for table in plan.analyses.tables)


def study(plan: Plan) -> Study:
    """What the report describes."""
    models = [
        TrainedModel(
            name=name,
            systems=(*plan.models.users(name), *[PIVOT] * (name == plan.models.pivot)),
            recipe=recipe,
            history=Path(layout.HISTORY.format(model=name)),
        )
        for name, recipe in plan.models.recipes.items()
    ]
    # A job that serves two stages counts for the earlier.
    jobs: dict[str, Job] = {}
    for stage, files in list(stage_files(plan).items())[:-1]:
        for file in files:
            jobs.setdefault(file, Job(stage=stage, log=Path(layout.log(file)), benchmark=Path(layout.benchmark(file))))
    return Study(
        config=plan.config,
        models=tuple(models),
        tables={table: Path(layout.TABLE.format(table=table)) for table in ["cleaning", *plan.analyses.tables]},
        scores=Path(layout.SCORES),
        data=tuple(dict.fromkeys(Path(file) for part in plan.corpora.parts.values() for file in part.files)),
        snakemake=version("snakemake"),
        jobs=tuple(jobs.values()),
    )
