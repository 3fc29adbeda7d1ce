"""The commands' options, and their help."""

import argparse
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from cribmt import __version__

_FORMATS = "a file, folder or glob of TMX, XLIFF, PO, MO, CSV, TSV or JSON Lines"


def _checked(convert: Callable[[str], Any], valid: Callable[[Any], object], meaning: str) -> Callable[[str], Any]:
    def value(text: str) -> Any:
        with suppress(ValueError):
            if valid(converted := convert(text)):
                return converted
        raise argparse.ArgumentTypeError(f"{text!r} is not {meaning}")

    return value


_language = _checked(str, re.compile(r"[a-z]{2,3}([-_][A-Za-z0-9]{2,8})*").fullmatch, "a code such as de or pt-BR")
_score = _checked(float, lambda score: 0 <= score <= 1, "a score from 0 to 1")
_count = _checked(int, lambda count: 1 <= count <= 1000, "a number from 1 to 1000")


def _add_direction(parser: argparse.ArgumentParser, defaults: Sequence[str | None], **more: Any) -> None:
    for option, side, default in zip(("--from", "--to"), ("source", "target"), defaults, strict=True):
        summary = f"the {side} language" + (f" ({default})" if default else "")
        parser.add_argument(
            option, dest=side, type=_language, default=default, metavar="LANGUAGE", help=summary, **more
        )


def _add_workflow(commands: Any) -> None:
    init = commands.add_parser("init", help="write a commented config", description="Write DIR/config.yaml.")
    init.add_argument("folder", type=Path, metavar="DIR", help="the project's folder, which is made if need be")
    init.add_argument("--corpus", type=Path, metavar="FILE", help=f"the text to train on: {_FORMATS}")
    _add_direction(init, ("en", "de"))

    run = commands.add_parser(
        "run",
        help="train and score a config's systems",
        usage="cribmt run [--configfile FILE] [TARGET] [Snakemake's options]",
        description="Run the workflow in the current folder. It does only what is missing or out of date.",
        epilog="Other arguments go to Snakemake: --cores 4 (all by default), --dry-run, --sdm conda, or a target: "
        "prepare, preprocess, pivot, synthesize, retrieve, mask, train, translate, evaluate or report (the default).",
        allow_abbrev=False,
    )
    summary = "the config (config.yaml); a further one changes it"
    run.add_argument("--configfile", type=Path, action="append", metavar="FILE", help=summary)


def _add_translation(commands: Any) -> None:
    translate = commands.add_parser(
        "translate",
        help="translate plain text, or fill a PO or XLIFF file",
        description="Translate plain text line by line, or fill the untranslated entries of a PO or XLIFF file and "
        "mark them for review. An exact match in the memory is taken as it stands.",
    )
    add = translate.add_argument
    add("model", type=Path, metavar="MODEL", help="a system's folder, such as results/models/crib")
    add("input", type=Path, nargs="?", default=Path("-"), metavar="INPUT", help="the file (standard input)")
    add("-o", "--output", type=Path, metavar="FILE", help="where to write (standard output); it may be the input")
    _add_direction(translate, (None, None))
    add("--memory", action="append", default=[], metavar="FILE", help=f"{_FORMATS}; may be repeated, and later wins")
    add("--no-own-memory", dest="own_memory", action="store_false", help="ignore the memory in the model's folder")
    add("--auxiliary", metavar="fr[=FILE]", help="read that language too: the pivot's sentences, or a file's")
    add("--min-score", type=_score, default=0.0, metavar="S", help="fill only segments with a match of at least S")
    add("--fill-copies", action="store_true", help="in XLIFF, fill targets that repeat their source too")
    add("--json", action="store_true", help="print each segment with its origin, match and score, as JSON Lines")
    add("--beam", type=_count, metavar="N", help="the width of the search (the config's)")
    add("--int8", action="store_true", help="multiply in int8, which is faster on a CPU that has AVX-512 VNNI")
    add("--threads", type=_count, metavar="N", help="the most threads (the cores, up to 8)")

    summary = "write a plain model for CTranslate2"
    export = commands.add_parser("export", help=summary, description=f"One direction: {summary}.")
    export.add_argument("model", type=Path, metavar="MODEL", help="a system's folder, such as results/models/bilingual")
    export.add_argument("folder", type=Path, metavar="DIR", help="a new folder")
    _add_direction(export, (None, None))
    export.add_argument("--quantization", choices=["int8", "float32"], default="int8", help="of the weights (int8)")

    summary = "find each line's best matches in a memory"
    match = commands.add_parser("match", help=summary, description=f"JSON Lines: {summary}.")
    add = match.add_argument
    add("input", type=Path, nargs="?", default=Path("-"), metavar="INPUT", help="plain text (standard input)")
    add("--memory", action="append", required=True, metavar="FILE", help=f"{_FORMATS}; may be repeated")
    _add_direction(match, (None, None), required=True)
    add("--top", type=_count, default=1, metavar="K", help="the most matches for a line (1)")
    add("--min-score", type=_score, default=0.3, metavar="S", help="the lowest fuzzy match score, from 0 to 1 (0.3)")


def parse_options(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = _parser()
    options, rest = parser.parse_known_args(arguments)
    if options.command == "run":
        options.arguments, options.configfile = rest, options.configfile or [Path("config.yaml")]
    elif options.command == "translate" and options.input == Path("-") and len(rest) == 1 and rest[0][0] != "-":
        options.input = Path(rest[0])  # argparse leaves it over when an option stands between it and MODEL
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return options


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="cribmt", description="Translation models that read a crib beside the source."
    )
    parser.add_argument("--version", action="version", version=f"cribmt {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    _add_workflow(commands)
    _add_translation(commands)

    summary = "print the segments of corpus files as the workflow sees them"
    read = commands.add_parser("read", help=summary, description=f"JSON Lines: {summary}.")
    read.add_argument("files", nargs="+", metavar="FILE", help=f"{_FORMATS}; or line-aligned files as 'train.{{lang}}'")
    read.add_argument("--details", action="store_true", help="print contexts and dates too")
    read.add_argument("--languages", required=True, metavar="en,de", help="the languages to read")

    summary = "score translations, and test each against the first"
    compare = commands.add_parser("compare", help=summary, description=f"BLEU and chrF: {summary}.")
    compare.add_argument("--ref", type=Path, required=True, metavar="FILE", help="the references, one per line")
    compare.add_argument("--to", required=True, metavar="LANGUAGE", help="their language, which picks the tokeniser")
    compare.add_argument("baseline", type=Path, metavar="BASELINE", help="translations, line for line")
    compare.add_argument("systems", type=Path, nargs="*", metavar="SYSTEM", help="translations to test against it")
    compare.add_argument("--lowercase", action="store_true", help="ignore case")
    compare.add_argument("--tokenized", action="store_true", help="score Moses, Jieba or MeCab words")
    compare.add_argument("--resamples", type=int, default=1000, metavar="N", help="bootstrap resamples (1000)")
    compare.add_argument("--json", action="store_true", help="print JSON instead of a table")

    stage = commands.add_parser(
        "stage", help="run one step of the workflow, as its rule does", add_help=False, prefix_chars="\0"
    )
    stage.add_argument("arguments", nargs=argparse.REMAINDER)
    return parser
