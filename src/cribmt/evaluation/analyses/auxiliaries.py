"""What an auxiliary sentence gains (Xu et al., Figure 5), and what that gain goes with (their section 3.6.2)."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from importlib.metadata import distribution
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.stats import spearmanr

from cribmt.config.base import Direction, base_language
from cribmt.corpus.records import read_records, write_records
from cribmt.evaluation.rows import MIN_DIRECTIONS, AuxiliaryGain, Correlation, ScoreRow
from cribmt.text.clean import Cleaning

# URIEL's vectors (Littell et al. 2017) as lang2vec ships them: the file, and the features' prefix.
_URIEL = {
    "geographic distance": ("geocoord_features.npz", ""),
    "genetic distance": ("family_features.npz", ""),
    "syntactic distance": ("feature_predictions.npz", "S_"),
    "phonological distance": ("feature_predictions.npz", "P_"),
}


def auxiliary_gains(*, scores: Path, table: Path) -> None:
    """Subtract each system's BLEU in single mode from its BLEU with each auxiliary, averaged over seeds."""
    bleus = defaultdict(list)
    for row in read_records([scores], ScoreRow):
        if row.metric == "bleu" and row.mode in ("single", "bi-source") and ":" not in row.test_set:
            bleus[row.system, row.test_set, row.source, row.target, row.auxiliary].append(row.score)
    records = []
    for (system, test_set, source, target, auxiliary), found in bleus.items():
        if auxiliary and (alone := bleus.get((system, test_set, source, target, None))):
            place, figures = (
                {"test_set": test_set, "source": source, "target": target},
                (fmean(alone), fmean(found)),
            )
            records.append(
                AuxiliaryGain(
                    **place,
                    system=system,
                    auxiliary=auxiliary,
                    single=figures[0],
                    bi_source=figures[1],
                    gain=figures[1] - figures[0],
                )
            )
    write_records(table, AuxiliaryGain, records)


def uriel_distances(directions: Sequence[Direction]) -> dict[str, dict[Direction, float]]:
    """The angle between two languages' vectors, for the directions whose languages URIEL has."""
    # Importing it needs pkg_resources, which setuptools has dropped.
    folder = Path(str(distribution("lang2vec").locate_file("lang2vec/data")))
    long_codes = json.loads((folder / "letter_codes.json").read_text())
    distances = {}
    for feature, (name, prefix) in _URIEL.items():
        with np.load(folder / name) as stored:
            known = dict(
                zip(
                    stored["langs"],
                    stored["data"][:, np.char.startswith(stored["feats"], prefix), 0],
                    strict=True,
                )
            )
        vectors = {}
        for language in {language for direction in directions for language in direction}:
            code = long_codes.get(base_language(language), base_language(language))
            vector = known.get(code)
            if vector is not None and vector.max() > 0:
                vectors[language] = vector.astype(float) / np.linalg.norm(vector.astype(float))
        distances[feature] = {
            direction: round(float(np.arccos(min(1, vectors[direction.source] @ vectors[direction.target]))), 6)
            for direction in directions
            if {*direction} <= vectors.keys()
        }
    return distances


def correlate_gains(*, gains: Path, cleaning: list[Path], table: Path) -> None:
    """Rank the directions by their mean gain, and by their training size and their languages' distances."""
    groups: dict[tuple[str, str], dict[Direction, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in read_records([gains], AuxiliaryGain):
        groups[row.system, row.test_set][Direction(row.source, row.target)].append(row.gain)
    sizes = Counter[Direction]()
    for counts in read_records(cleaning, Cleaning):
        sizes[Direction(counts.source, counts.target)] += counts.kept
    features: dict[str, Mapping[Direction, float]] = {"training size": sizes, **uriel_distances(list(sizes))}
    records = []
    for (system, test_set), found in groups.items():
        for feature, values in features.items():
            pairs = [(values[direction], fmean(found[direction])) for direction in found if direction in values]
            if len(pairs) >= MIN_DIRECTIONS:
                x, y = zip(*pairs, strict=True)
                rho, p = spearmanr(x, y) if len({*x}) > 1 and len({*y}) > 1 else (None, None)
                records.append(
                    Correlation(
                        system=system,
                        test_set=test_set,
                        feature=feature,
                        directions=len(pairs),
                        spearman=rho,
                        p_value=p,
                    )
                )
    write_records(table, Correlation, records)
