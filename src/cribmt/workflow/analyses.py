"""Which analyses a config has what it needs for, and their inputs."""

from itertools import groupby
from pathlib import Path

from cribmt.config.schema import Config
from cribmt.evaluation.probes import Probe
from cribmt.evaluation.rows import MIN_DIRECTIONS
from cribmt.workflow import layout
from cribmt.workflow.models import Models
from cribmt.workflow.runs import Run, Runs


class Analyses:
    def __init__(self, config: Config, models: Models, runs: Runs) -> None:
        self._models = models
        self._runs = runs.by_trial
        self._bisource = {system.name for system in config.systems if {"single", "bi-source"} <= {*system.modes}}
        everything, first = list(runs.trials), next(iter(runs.trials.values())).test_set
        with_examples = [name for name in everything if self.matches(name)]
        with_gains = [name for name in everything if any(run.output.auxiliary for run in self._bisource_runs(name))]
        trials = {
            "overlap": everything,
            "word_f1": everything,
            "samples": [next(names) for _, names in groupby(everything, lambda name: runs.trials[name].test_set)],
            "senses": [name for name, trial in runs.trials.items() if config.corpora[trial.test_set].senses],
            "robustness": [n for n in with_gains if runs.trials[n].test_set == first and config.source_masking.rates],
            "fms_bleu": with_examples,
            "reuse": with_examples,
            "noise": [name for name in everything if self.masked(name)],
        }
        # The tables that are joined from one part per trial, and then all tables.
        self.trials = {table: names for table, names in trials.items() if names}
        whole = {
            "standings": True,
            "auxiliary_gain": with_gains,
            "correlations": len({runs.trials[name].direction for name in with_gains}) >= MIN_DIRECTIONS,
            "attention": self.attention_probes,
        }
        self.tables = [*self.trials, *(table for table, possible in whole.items() if possible)]

    def parts(self, table: str) -> list[str]:
        return [layout.TRIAL_TABLE.format(trial=trial, table=table) for trial in self.trials[table]]

    def matches(self, trial: str) -> list[str]:
        """The matches that sort segments into bins, if any: those of the first system that reads examples."""
        return [run.matches for run in self._runs[trial] if run.matches][:1]

    def masked(self, trial: str) -> Run | None:
        runs = ((run, self._models.recipes[run.model].fusion) for run in self._runs[trial] if run.model)
        return next((run for run, fusion in runs if run.retrieval and fusion.example != "marked"), None)

    def auxiliary(self, trial: str) -> list[Path]:
        return [run.feed.auxiliary for run in self._runs[trial] if run.feed.auxiliary][:1]

    def _bisource_runs(self, trial: str) -> list[Run]:
        runs = (run for run in self._runs[trial] if run.output.mode in ("single", "bi-source"))
        return [run for run in runs if run.output.system in self._bisource]

    def masking_probes(self, trial: str) -> list[Probe]:
        return [self._probe(run) for run in self._bisource_runs(trial)]

    @property
    def attention_probes(self) -> list[Probe]:
        """For each model that reads a crib, its first translation with one."""
        firsts: dict[str, Run] = {}
        for runs in self._runs.values():
            for run in runs:
                if run.model and run.output.mode in ("bi-source", "example"):
                    firsts.setdefault(run.output.system, run)
        return [self._probe(run) for run in firsts.values()]

    def _probe(self, run: Run) -> Probe:
        return Probe(
            **run.output.model_dump(exclude={"path"}),
            test_set=run.set_name.removeprefix("test."),
            model=Path(layout.MODEL.format(model=run.model)),
            subwords=Path(layout.SUBWORDS),
            feed=run.feed,
            decoding=run.decoding,
            pivot=self._models.as_pivot(run.pivot) if run.pivot else None,
        )
