"""Subwords: one vocabulary, from a shared SentencePiece model or from one per language.

Ids run: the symbols below, one tag per language, then each model's pieces. No text encodes to a symbol or tag.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from sentencepiece import SentencePieceProcessor

from cribmt.config.base import Settings
from cribmt.corpus.markup import placeholders
from cribmt.corpus.store import Array, ColumnWriter, Ragged, Texts, chunks, open_table
from cribmt.text.placeholders import SLOTS, protect

# The first four stand where fairseq has its own. EOS also starts the decoder; REUSE starts the auxiliary task.
REUSE, PAD, EOS, UNKNOWN, MASK = range(5)
SYMBOLS = ("<reuse>", "<pad>", "</s>", "<unk>", "<mask>")
MAX_SUBWORDS = 512  # the most that a model reads or is taught in one piece

# SentencePiece writes a space as U+2581, so the character itself travels as a noncharacter of equal length.
_SPACE, _ESCAPED = "\u2581", "\ufdd0"
_CONTROL = re.compile(rb"[\x00-\x08\x0b-\x1f]")


def escape(text: str, slots: bool) -> str:
    return (protect(text) if slots else text).replace(_SPACE, _ESCAPED)


class Manifest(Settings):
    models: dict[str, str]  # language -> file
    slots: bool = False  # whether placeholders are written as slots


class Subwords:
    def __init__(self, folder: Path) -> None:
        manifest = Manifest.model_validate_json((folder / "subwords.json").read_bytes())
        files = manifest.models
        self.languages, self.slots = list(files), manifest.slots
        self.files = files
        self._models: dict[str, SentencePieceProcessor] = {}
        self._starts: dict[str, int] = {}
        self.size = len(SYMBOLS) + len(files)
        for name in dict.fromkeys(files.values()):
            self._models[name] = SentencePieceProcessor(model_proto=(folder / name).read_bytes())
            self._starts[name] = self.size
            self.size += self._models[name].vocab_size()

    def tag(self, language: str) -> int:
        return len(SYMBOLS) + self.languages.index(language)

    def encode(self, texts: Sequence[str], language: str, threads: int = 1) -> Ragged:
        name = self.files[language]
        ids = Ragged.of(self._models[name].encode([escape(text, self.slots) for text in texts], num_threads=threads))
        return Ragged(ids.values + np.int32(self._starts[name]), ids.offsets)

    def decode(self, ids: Sequence[int] | Array) -> str:
        # A model can emit half of a character's bytes.
        return b"".join(map(self._bytes.__getitem__, ids)).decode(errors="ignore").replace(_ESCAPED, _SPACE).strip()

    def ids(self, language: str) -> Array:
        """The ids of the language's pieces."""
        name = self.files[language]
        return self._starts[name] + np.arange(self._models[name].vocab_size())

    def writable(self, language: str, slots: bool = True) -> Array:
        """Which ids a translation into the language may hold, EOS included."""
        allowed = np.zeros(self.size, bool)
        allowed[self.ids(language)] = self._printable[self.ids(language)]
        allowed[EOS] = True
        allowed[self._widths < 0] &= slots
        return allowed

    @cached_property
    def pieces(self) -> list[str]:
        pieces = [*SYMBOLS, *(f"<2{language}>" for language in self.languages)]
        for model in self._models.values():
            pieces += model.id_to_piece(list(range(model.vocab_size())))
        return pieces

    @cached_property
    def _bytes(self) -> list[bytes]:
        table = [b""] * self.size
        for name, model in self._models.items():
            for i in range(model.vocab_size()):
                piece = self.pieces[self._starts[name] + i]
                if model.is_byte(i):
                    table[self._starts[name] + i] = bytes.fromhex(piece[3:5])
                elif not (model.is_unknown(i) or model.is_control(i)):
                    table[self._starts[name] + i] = piece.replace(_SPACE, " ").encode()
        return table

    @cached_property
    def _printable(self) -> Array:
        return np.array([bool(piece) and not _CONTROL.search(piece) for piece in self._bytes])

    @cached_property
    def _widths(self) -> Array:
        """Each subword's length in UTF-8, or -1 for a slot."""
        slots = {slot.encode() for slot in SLOTS if self.slots}
        return np.array([-1 if piece in slots else len(piece) for piece in self._bytes])

    def widths(self, ids: Ragged, texts: Sequence[str] | Texts) -> Array:
        """How many bytes of its text each subword stands for."""
        widths = self._widths[ids.values]
        places = np.flatnonzero(widths < 0)
        rows = np.unique(np.searchsorted(ids.offsets, places, side="right") - 1).tolist()
        widths[places] = [len(found.encode()) for row in rows for found in placeholders(texts[row])]
        return widths


def encode_table(*, text: Path, subwords: Path, threads: int, ids: Path) -> None:
    """Turn each segment into subword ids."""
    vocabulary = Subwords(subwords)
    for language, column in open_table(text).items():
        with ColumnWriter(ids / language, np.int32) as writer:
            for rows in chunks(np.arange(len(column))):
                writer.extend(vocabulary.encode(column.take(rows), language, threads))
