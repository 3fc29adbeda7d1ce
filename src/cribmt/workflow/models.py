"""Which models the systems need, and what each is trained on."""

from pathlib import Path

from cribmt.config.base import Direction
from cribmt.config.feeds import Feed
from cribmt.config.models import Fusion, Recipe, Retrieval
from cribmt.config.schema import Config
from cribmt.config.systems import System
from cribmt.decoding.package import PivotFiles
from cribmt.workflow import layout
from cribmt.workflow.corpora import Corpora


def retrieval_name(settings: Retrieval) -> str:
    return f"{settings.engine}.{settings.rerank}.{settings.digest()}"


def model_name(recipe: Recipe) -> str:
    """Made of the recipe alone, so that systems share a model, and adding one renames nothing."""
    sources = dict.fromkeys(direction.source for direction in recipe.directions)
    ends = ["+".join(codes) if len(codes) <= 3 else "many" for codes in (sources, recipe.targets)]
    traits = [f"{crib}-{way}" for crib, way in recipe.fusion if way]
    traits += (
        ["reuse"] * recipe.reuse_loss + ["pseudo"] * bool(recipe.pseudo) + ["fairseq"] * (recipe.engine == "fairseq")
    )
    return ".".join(["-".join(ends), *traits, recipe.digest()])


class Models:
    def __init__(self, config: Config, corpora: Corpora) -> None:
        self._config, self._corpora = config, corpora
        self.recipes: dict[str, Recipe] = {}
        self._serving: dict[tuple[str, int, Direction], str] = {}
        self.pivot = self._add_pivot() if any(system.needs_pivot for system in config.systems) else None
        for system in config.systems:
            if system.trains == "nothing":
                continue
            groups = [config.directions] if system.trains == "multilingual" else [(d,) for d in config.directions]
            for seed in config.seeds:
                for directions in groups:
                    name = self._add(self._recipe(system, seed, directions))
                    self._serving |= {(system.name, seed, direction): name for direction in directions}

    def _add(self, recipe: Recipe) -> str:
        name = model_name(recipe)
        self.recipes[name] = recipe
        return name

    def _add_pivot(self) -> str:
        config = self._config
        if config.pivot.checkpoint:
            return layout.IMPORTED
        return self._add(
            Recipe(
                directions=tuple(sorted(config.pivot_directions)),
                architecture=config.architecture(config.pivot),
                training=config.training_of(config.pivot),
                engine=config.pivot.engine,
                pivot_corpora=any(self._corpora.having(direction, "pivot") for direction in config.pivot_directions),
            )
        )

    def _recipe(self, system: System, seed: int, directions: tuple[Direction, ...]) -> Recipe:
        config = self._config
        usable = sorted({language for direction in directions for language in config.auxiliaries(direction)})
        pseudo = [code for code in usable if system.pseudo == "all" or (system.pseudo and code not in config.sources)]
        return Recipe(
            directions=tuple(sorted(directions)),
            architecture=system.model_by_target.get(directions[0].target) or config.architecture(system),
            training=config.training_of(system),
            seed=seed,
            engine=system.engine,
            fusion=system.fusion,
            auxiliary_dropout=system.auxiliary_dropout if system.fusion.auxiliary else 0.0,
            reuse_loss=system.reuse_loss,
            plain_loss=system.plain_loss,
            auxiliary=tuple(usable) if system.reads_synthetic else (),
            human=tuple(sorted(system.human)),
            pseudo=tuple(pseudo),
            retrieval=self.retrieval(system),
        )

    def retrieval(self, system: System) -> Retrieval | None:
        return self._config.retrieval.overridden(system.retrieval) if system.reads_examples else None

    def serving(self, system: System, seed: int, direction: Direction) -> str | None:
        return self._serving.get((system.name, seed, direction))

    def users(self, name: str) -> list[str]:
        """The systems that a model serves."""
        systems = [system for (system, _, _), model in self._serving.items() if model == name]
        return list(dict.fromkeys(systems))

    def trained_by(self, engine: str) -> list[str]:
        return [name for name, recipe in self.recipes.items() if recipe.engine == engine]

    def subwords(self, name: str) -> str:
        return layout.IMPORTED_SUBWORDS if name == layout.IMPORTED else layout.SUBWORDS

    def as_pivot(self, name: str) -> PivotFiles:
        return PivotFiles(
            weights=Path(layout.MODEL.format(model=name)),
            subwords=Path(self.subwords(name)),
            directions=self._config.pivot_directions,
            decoding=self._config.pivot.decoding,
        )

    def feed(
        self,
        set_name: str,
        direction: Direction,
        pivot: str | None,
        retrieval: Retrieval | None,
        fusion: Fusion,
        use: str | None = None,
    ) -> Feed:
        """A set with the cribs that a pivot and a retrieval give it."""
        names = {"set": set_name, "direction": direction}
        synthetic = pivot and self._config.auxiliaries(direction)
        examples = layout.MARKED if fusion.example == "marked" else layout.EXAMPLES
        return Feed(
            direction=direction,
            ids=Path(layout.IDS.format(**names)),
            pairs=Path(layout.PAIRS.format(use=use, direction=direction)) if use else None,
            auxiliary=Path(layout.AUXILIARY.format(**names, model=pivot, source=direction.source))
            if synthetic
            else None,
            examples=Path(examples.format(**names, retrieval=retrieval_name(retrieval))) if retrieval else None,
        )

    def feeds(self, name: str, set_name: str) -> list[Feed]:
        """What a model reads of the training or the dev set."""
        recipe = self.recipes[name]
        pivot = self.pivot if recipe.auxiliary or (recipe.pseudo and set_name == "train") else None
        use = None if set_name != "train" else "pivot" if recipe.pivot_corpora else "train"
        return [
            self.feed(set_name, direction, pivot, recipe.retrieval, recipe.fusion, use)
            for direction in recipe.directions
        ]

    def inputs(self, name: str) -> list[str]:
        return [str(path) for part in ("train", "dev") for feed in self.feeds(name, part) for path in feed.files]
