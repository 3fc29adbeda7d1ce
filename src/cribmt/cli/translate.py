"""cribmt translate"""

import logging
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from cribmt.cli.records import print_record
from cribmt.config.base import Direction
from cribmt.corpus.files import PO, XLIFF, file_segments, is_bilingual
from cribmt.corpus.formats.documents import Document, Filling, Gap, TextDocument
from cribmt.corpus.lines import format_suffix, read_lines, replace_file
from cribmt.corpus.segments import CONTEXT
from cribmt.decoding.requests import Translation
from cribmt.decoding.translator import Translator
from cribmt.errors import CribmtError

logger = logging.getLogger(__name__)

_STEP = 1000  # segments between updates of the progress bar
_OUTCOMES = {
    "memory": "from the memory",
    "model": "translated",
    "copied": "without words",
    "no match": "left: no match that is good enough",
    "icu": "left: ICU plural or select syntax",
}


def _open(options: Namespace, translator: Translator) -> tuple[Document, Direction]:
    """A PO or XLIFF file's own languages choose the direction, unless the options do."""
    path, suffix = options.input, format_suffix(options.input)
    if suffix not in (*PO, *XLIFF):
        if is_bilingual(path):
            raise CribmtError(f"{path}: a {suffix} file can be a --memory. The input is plain text, PO or XLIFF.")
        return TextDocument(path), translator.direction(options.source, options.target)
    from cribmt.corpus.formats.fill_po import PoDocument  # plain text need not wait for these
    from cribmt.corpus.formats.fill_xliff import XliffDocument

    document = PoDocument(path) if suffix in PO else XliffDocument(path, options.fill_copies)
    try:
        direction = translator.direction(options.source or document.source, options.target or document.target)
    except CribmtError as error:
        raise CribmtError(f"{path}: {error}") from None
    document.find_gaps(direction)
    if isinstance(document, XliffDocument) and document.copies_left:
        logger.info(f"{document.copies_left:,} targets repeat their source and are kept. --fill-copies fills them.")
    return document, direction


def _human(path: Path, language: str, gaps: Sequence[Gap], source: str) -> list[str]:
    """Line for line with the gaps or, from a bilingual file, by source and context."""
    if not is_bilingual(path):
        lines = list(read_lines(path))
        if len(lines) != len(gaps):
            raise CribmtError(f"{path} has {len(lines):,} lines, but there are {len(gaps):,} segments to translate")
        return [line.strip() for line in lines]
    found: dict[tuple[str, str | None], str] = {}
    for segment in file_segments(str(path), [source, language]):
        if segment.get(source) and segment.get(language):
            found[segment[source], None] = found[segment[source], segment.get(CONTEXT, "")] = segment[language]
    if not found:
        raise CribmtError(f"{path} has no translation from {source} to {language}")
    return [found.get((gap.text.strip(), gap.context)) or found.get((gap.text.strip(), None), "") for gap in gaps]


def _translate(
    options: Namespace, translator: Translator, gaps: Sequence[Gap], direction: Direction
) -> list[Translation]:
    language, _, file = (options.auxiliary or "").partition("=")
    human = _human(Path(file), language, gaps, direction.source) if file else None
    results: list[Translation] = []
    with tqdm(total=len(gaps), unit=" segments", disable=None, leave=False, delay=1) as bar:
        for start in range(0, len(gaps), _STEP):
            part = gaps[start : start + _STEP]
            results += translator.explain(
                [gap.text for gap in part],
                **direction._asdict(),
                contexts=[gap.context for gap in part],
                auxiliary={language: human and human[start : start + _STEP]} if language else None,
                min_score=options.min_score,
                strict=[gap.strict for gap in part],
                matches=options.json,
            )
            bar.update(len(part))
    return results


def _check_output(options: Namespace) -> None:
    """Before the work, not after it."""
    output = options.output
    if output.is_dir() or not output.absolute().parent.is_dir():
        raise CribmtError(f"{output}: the output must be a file in a folder that exists")
    inputs = [*options.memory, (options.auxiliary or "").partition("=")[2]]
    if output.resolve() != options.input.resolve() and output.resolve() in (Path(name).resolve() for name in inputs):
        raise CribmtError(f"{output} is a memory or an auxiliary file of this call. Name another output.")


def run(options: Namespace) -> None:
    if options.output:
        _check_output(options)
    translator = Translator.load(
        options.model, own_memory=options.own_memory, beam=options.beam, int8=options.int8, threads=options.threads
    )
    document, direction = _open(options, translator)
    for pattern in options.memory:
        translator.add_memory(pattern, **direction._asdict())
    results = _translate(options, translator, document.gaps, direction)
    content, problems = document.filled([Filling(r.text, r.origin == "memory") if r.text else None for r in results])
    if options.output:
        replace_file(options.output, content)
    if options.json:
        for gap, result in zip(document.gaps, results, strict=True):
            record = {"source": gap.text, "translation": result.text, "origin": result.origin}
            print_record(record | {"match": result.match and result.match._asdict()})
    elif not options.output:
        sys.stdout.buffer.write(content)
    outcomes = Counter(
        f"left: {problems[row]}" if row in problems else _OUTCOMES[result.origin]
        for row, result in enumerate(results)
        if document.gaps[row].text.strip()
    )
    logger.info("; ".join(f"{count:,} {outcome}" for outcome, count in outcomes.items()) or "nothing to translate")
