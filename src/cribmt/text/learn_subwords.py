"""Learns the subwords from the training set."""

import io
import logging
import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from cribmt.config.data import SubwordSettings
from cribmt.corpus.store import open_table
from cribmt.errors import CribmtError
from cribmt.text.placeholders import SLOTS
from cribmt.text.subwords import SYMBOLS, Manifest, escape

logger = logging.getLogger(__name__)

_SAMPLE = 2_000_000  # segments per model, in equal shares for its languages
_COVERAGE = 0.9995
_RESERVED = 256 + 1  # a piece for each byte, and SentencePiece's <unk>


def learn_subwords(*, text: Path, settings: SubwordSettings, earlier: Path | None = None, subwords: Path) -> None:
    """Learn SentencePiece models from a sample of each language, or take those of a model that is fine-tuned."""
    if earlier:
        shutil.copytree(earlier, subwords, copy_function=shutil.copyfile, dirs_exist_ok=True)
        return
    table = open_table(text)
    share = _SAMPLE // len(table) if settings.shared else _SAMPLE
    samples = {}
    for language, column in table.items():
        rows = np.random.default_rng(0).permutation(np.flatnonzero(column.present))[:share]
        samples[language] = column.take(np.sort(rows))
    learn_from(samples, settings, subwords)


def learn_from(samples: Mapping[str, Sequence[str]], settings: SubwordSettings, folder: Path) -> None:
    """A shared vocabulary has `settings.size` entries in all; otherwise each language has that many pieces."""
    files = {language: "shared.model" if settings.shared else f"{language}.model" for language in samples}
    size = settings.size - (len(SYMBOLS) + len(samples) if settings.shared else 0)
    folder.mkdir(parents=True, exist_ok=True)
    for name in dict.fromkeys(files.values()):
        texts = (text for language in samples if files[language] == name for text in samples[language])
        segments = [escape(text, settings.placeholders) for text in texts]
        if not segments:
            raise CribmtError(f"no training text to learn the subwords {name} from")
        model = _train(segments, size, settings)
        if (found := SentencePieceProcessor(model_proto=model).vocab_size()) < size:
            logger.warning(f"{name}: the text is too small for {size:,} subwords, so it has {found:,}")
        (folder / name).write_bytes(model)
    (folder / "subwords.json").write_text(Manifest(models=files, slots=settings.placeholders).model_dump_json())


def _train(segments: Sequence[str], size: int, settings: SubwordSettings) -> bytes:
    # SentencePiece aborts if the characters that it must cover outnumber the vocabulary.
    counts = Counter[str]()
    for segment in segments:
        counts.update(segment)
    room = max(1, (size - _RESERVED - len(SLOTS) * settings.placeholders) * 3 // 4)
    coverage = min(_COVERAGE, sum(count for _, count in counts.most_common(room)) / counts.total())
    if coverage < 0.98:
        raise CribmtError(f"subwords.size is too small for text with {len(counts):,} different characters. Raise it.")
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(segments),
        model_writer=model,
        model_type=settings.algorithm,
        user_defined_symbols=list(SLOTS) * settings.placeholders,
        vocab_size=size,
        hard_vocab_limit=False,
        character_coverage=coverage,
        byte_fallback=True,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        bos_id=-1,
        eos_id=-1,
        num_threads=1,  # unigram scores depend on the number of threads
        minloglevel=2,
    )
    return model.getvalue()
