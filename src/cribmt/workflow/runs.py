"""Which translations of the test sets are made, and which are scored together."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from cribmt.config.base import Direction
from cribmt.config.feeds import Feed
from cribmt.config.models import Decoding, Retrieval
from cribmt.config.outputs import Output
from cribmt.config.schema import Config
from cribmt.config.systems import HUMAN, SYNTHETIC, WITH_EXAMPLES, Mode, System
from cribmt.decoding.translate import Translation
from cribmt.evaluation.trials import Trial
from cribmt.workflow import layout
from cribmt.workflow.corpora import Corpora
from cribmt.workflow.models import Models, retrieval_name


class Run(NamedTuple):
    """The making of one translation."""

    output: Output
    set_name: str
    feed: Feed
    model: str | None
    pivot: str | None
    retrieval: Retrieval | None
    decoding: Decoding

    @property
    def matches(self) -> str | None:
        names = {"set": self.set_name, "direction": self.feed.direction}
        return layout.MATCHES.format(**names, retrieval=retrieval_name(self.retrieval)) if self.retrieval else None


def seeded_folders(config: Config) -> dict[str, tuple[System, int]]:
    """Each system with each of its seeds, by its folder's name. A system that trains nothing has one."""
    return {
        system.name if seed == config.seeds[0] else f"{system.name}.seed{seed}": (system, seed)
        for system in config.systems
        for seed in config.seeds[: 1 if system.trains == "nothing" else None]
    }


def _auxiliaries(config: Config, system: System, mode: Mode, direction: Direction) -> Sequence[str | None]:
    if mode in HUMAN:
        return [language for language in system.human if language not in direction]
    return config.auxiliaries(direction) if mode in SYNTHETIC else [None]


def _runs(config: Config, models: Models, test_set: str, direction: Direction) -> Iterator[Run]:
    for folder, (system, seed) in seeded_folders(config).items():
        model = models.serving(system, seed, direction)
        for mode in system.modes:
            retrieval = models.retrieval(system) if mode in WITH_EXAMPLES else None
            for auxiliary in _auxiliaries(config, system, mode, direction):
                place = layout.TRANSLATIONS.format(folder=folder, trial=f"{test_set}.{direction}")
                path = Path(place, f"{mode}.{auxiliary}.txt" if auxiliary else f"{mode}.txt")
                pivot = (model if system.own_pivot else models.pivot) if mode in SYNTHETIC else None
                yield Run(
                    Output(system=system.name, seed=seed, mode=mode, auxiliary=auxiliary, path=path),
                    f"test.{test_set}",
                    models.feed(f"test.{test_set}", direction, pivot, retrieval, system.fusion),
                    model,
                    pivot,
                    retrieval,
                    config.decoding.overridden(system.decoding),
                )


class Runs:
    def __init__(self, config: Config, corpora: Corpora, models: Models) -> None:
        self.by_trial: dict[str, list[Run]] = {}
        self.by_folder: dict[str, list[Run]] = {}
        self.trials: dict[str, Trial] = {}
        for test_set in config.corpora:
            for direction in config.directions:
                if corpora.tests(test_set, direction) and (runs := list(_runs(config, models, test_set, direction))):
                    self.by_trial[f"{test_set}.{direction}"] = runs
                    for run in runs:
                        self.by_folder.setdefault(str(run.output.path.parent), []).append(run)
                    text = Path(layout.TEXT.format(set=runs[0].set_name))
                    outputs = tuple(run.output for run in runs)
                    trial = Trial(test_set=test_set, direction=direction, text=text, outputs=outputs)
                    self.trials[f"{test_set}.{direction}"] = trial

    def __iter__(self) -> Iterator[Run]:
        return (run for runs in self.by_trial.values() for run in runs)

    def jobs(self, folder: str, trial: str) -> list[Translation]:
        """A system's translations of a trial are made together, so that its model is loaded once."""
        return [Translation(output=run.output, feed=run.feed) for run in self.of(folder, trial)]

    def of(self, folder: str, trial: str) -> list[Run]:
        return self.by_folder[layout.TRANSLATIONS.format(folder=folder, trial=trial)]
