"""All that the rules need to know about one config."""

import re
from pathlib import Path

from cribmt.config.base import Direction
from cribmt.config.feeds import Feed
from cribmt.config.schema import Config
from cribmt.config.systems import SYNTHETIC
from cribmt.corpus.files import LANGUAGE_FIELD
from cribmt.decoding.package import Package, Route
from cribmt.errors import CribmtError
from cribmt.text.clean import Selection
from cribmt.workflow import layout
from cribmt.workflow.analyses import Analyses
from cribmt.workflow.corpora import Corpora
from cribmt.workflow.earlier import Earlier
from cribmt.workflow.models import Models, retrieval_name
from cribmt.workflow.runs import Runs, seeded_folders

_MEGABYTES_PER_SHARD = 200


class Plan:
    """Raises CribmtError for a config that cannot run."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.corpora = Corpora(config)
        self.models = Models(config, self.corpora)
        self.runs = Runs(config, self.corpora, self.models)
        self.folders = seeded_folders(config)
        self.directions = {str(direction): direction for direction in config.directions + config.pivot_directions}
        retrievals = filter(None, map(self.models.retrieval, config.systems))
        self.retrievals = {retrieval_name(settings): settings for settings in retrievals}
        self.shards = config.shards or min(64, 1 + int(self.corpora.megabytes / _MEGABYTES_PER_SHARD))
        self._check()
        self.earlier = Earlier(config, self.models)
        self.analyses = Analyses(config, self.models, self.runs)

    def _check(self) -> None:
        config, corpora = self.config, self.corpora
        for direction in config.directions:
            corpora.require(direction, "the systems", "train")
        if self.models.pivot == layout.IMPORTED:
            for path in [path for paths in self.checkpoint_files.values() for path in paths]:
                if not Path(path).is_file():
                    raise CribmtError(f"pivot.checkpoint: no such file: {path}")
        elif self.models.pivot:
            for direction in config.pivot_directions:
                corpora.require(direction, "the pivot", "train", "pivot")
        tested = {trial.test_set for trial in self.runs.trials.values()}
        for name, corpus in config.corpora.items():
            if corpus.test and name not in tested:
                raise CribmtError(f"corpora.{name}: {corpus.test[0]} does not have both a source and a target language")
        if not tested:
            raise CribmtError("no corpus has a test set. Give one a `test`, or a `path` to split one off.")

    @property
    def checkpoint_files(self) -> dict[str, list[str]]:
        """A user's pivot: its checkpoint, and each side's SentencePiece model and dictionary."""
        given = self.config.pivot.checkpoint
        if given is None:
            return {}
        patterns = {"models": given.subwords, "dictionaries": given.dictionary}
        sides = self.config.pivot_directions[0]
        files = {key: [pattern.replace(LANGUAGE_FIELD, side) for side in sides] for key, pattern in patterns.items()}
        return {"checkpoint": [given.path], **files}

    def selections(self, use: str, direction: str) -> dict[str, Selection]:
        """How each corpus is cleaned for the systems (`train`) or for the pivot."""
        config, names = self.config, self.corpora.having(self.directions[direction], "train", use)
        return {
            name: Selection(
                filters=config.filters.overridden(config.corpora[name].filters),
                sample=config.corpora[name].pairs(self.directions[direction]),
            )
            for name in names
        }

    @property
    def identifies_languages(self) -> bool:
        corpora = [self.config.corpora[name] for name in self.corpora.members("train")]
        return any(self.config.filters.overridden(corpus.filters).language != "off" for corpus in corpora)

    def auxiliary_languages(self, source: str) -> list[str]:
        directions = [direction for direction in self.config.directions if direction.source == source]
        return sorted({language for direction in directions for language in self.config.auxiliaries(direction)})

    def synthesized_pairs(self, set_name: str, source: str) -> list[str]:
        """Of the training set, only sources that some direction trains on are translated."""
        directions = [d for d in self.config.directions if d.source == source and set_name == "train"]
        return [layout.PAIRS.format(use="train", direction=direction) for direction in sorted(directions)]

    def in_bulk(self, set_name: str) -> bool:
        """Dev and test sets get the sentences that `cribmt translate` would make."""
        return set_name == "train" and self.config.pivot.ctranslate2

    def shortlisted(self, set_name: str) -> list[Feed]:
        """What the pivot was trained on, if a set's synthesis takes a shortlist from it."""
        pivot = self.models.pivot
        return self.models.feeds(pivot, "train") if pivot in self.models.recipes and self.in_bulk(set_name) else []

    def synthetic_shards(self, set_name: str, model: str, source: str) -> list[str]:
        count = self.config.pivot.shards if set_name == "train" else 1
        return [
            layout.SHARD.format(set=set_name, model=model, source=source, shard=i, shards=count) for i in range(count)
        ]

    def pieces(self, path: str) -> list[str]:
        """The shards that are joined into a file, if it has any."""
        scattered = re.fullmatch(f"work/({layout.SCATTERED_FOLDERS}|{layout.SCATTERED_FILES})", path)
        return [f"{path}.{i}-of-{self.shards}" for i in range(self.shards) if scattered and self.shards > 1]

    def vectors(self, retrieval: str, direction: Direction) -> list[str]:
        wanted = self.retrievals[retrieval].rerank == "fasttext"
        return [layout.VECTORS.format(language=direction.source)] if wanted else []

    def package(self, folder: str) -> Package:
        (system, seed), config = self.folders[folder], self.config
        retrieval, routes = self.models.retrieval(system), []
        for direction in config.directions:
            files = {}
            if model := self.models.serving(system, seed, direction):
                files["weights"] = layout.MODEL.format(model=model)
            if system.fusion.example == "marked":
                files["index"] = layout.PHRASES.format(direction=direction)
            elif system.fusion.example:
                files["aligner"] = layout.ALIGNER.format(direction=direction)
            if retrieval:
                files["memory"] = layout.INDEX.format(direction=direction, engine=retrieval.engine)
                if retrieval.rerank == "fasttext":
                    files["vectors"] = layout.VECTORS.format(language=direction.source)
            routes.append(Route.model_validate({"direction": direction, **files}))
        pivot = None
        if self.models.pivot and SYNTHETIC & {*system.modes} and not system.own_pivot:
            pivot = self.models.as_pivot(self.models.pivot)
        return Package(
            system=system,
            decoding=config.decoding.overridden(system.decoding),
            retrieval=retrieval,
            subwords=Path(layout.SUBWORDS),
            routes=tuple(routes),
            pivot=pivot,
            own_auxiliaries=config.auxiliary if system.own_pivot else (),
        )
