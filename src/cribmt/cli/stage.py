"""cribmt stage: calls a stage's function, with an option for each of its parameters."""

import argparse
import inspect
import json
import logging
import os
import resource
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, get_origin, get_type_hints

from pydantic import TypeAdapter, ValidationError

from cribmt.errors import CribmtError, advice

STAGES = {
    "download": "corpus.libreoffice:download_pack",
    "extract": "corpus.libreoffice:build_help_table",
    "read": "corpus.read:read_corpus",
    "hold-out": "corpus.split:hold_out",
    "merge": "corpus.split:merge_corpora",
    "export": "corpus.read:export_text",
    "join-shards": "corpus.shards:join_shards",
    "tokenize": "text.tokenize:tokenize_table",
    "clean": "text.clean:clean_pairs",
    "subwords": "text.learn_subwords:learn_subwords",
    "encode": "text.subwords:encode_table",
    "train": "training.loop:train_model",
    "fairseq-data": "interop.fairseq_data:write_fairseq_data",
    "fairseq-import": "interop.fairseq_import:import_trained",
    "import-checkpoint": "interop.fairseq_import:import_checkpoint",
    "synthesize": "synthesis.shards:synthesize_shard",
    "merge-shards": "synthesis.shards:merge_shards",
    "index": "memory.retrieve:index_memory",
    "retrieve": "memory.retrieve:retrieve_candidates",
    "vectors": "memory.rerank:train_vectors",
    "rerank": "memory.rerank:rerank_candidates",
    "align": "memory.align:train_aligner",
    "mask": "memory.mask:mask_examples",
    "phrases": "memory.mark:index_phrases",
    "mark": "memory.mark:mark_cribs",
    "package": "decoding.gather:package_system",
    "translate": "decoding.translate:translate_set",
    "copy-examples": "decoding.translate:copy_examples",
    "score": "evaluation.score_trial:score_trial",
    "join": "corpus.records:join_tables",
    "standings": "evaluation.analyses.standings:rank_systems",
    "word-f1": "evaluation.analyses.words:word_f1",
    "senses": "evaluation.analyses.words:word_senses",
    "auxiliary-gain": "evaluation.analyses.auxiliaries:auxiliary_gains",
    "correlations": "evaluation.analyses.auxiliaries:correlate_gains",
    "translate-masked": "evaluation.analyses.robustness:translate_masked",
    "robustness": "evaluation.analyses.robustness:score_masked",
    "fms-bleu": "evaluation.analyses.examples:bleu_by_fms",
    "noise": "evaluation.analyses.examples:count_noise",
    "reuse": "evaluation.analyses.examples:reuse_f1",
    "attention": "evaluation.analyses.attention:attention_maps",
    "samples": "evaluation.analyses.samples:sample_segments",
    "report": "report.page:write_report",
}
_RECORDED = "cribmt torch ctranslate2 numpy numba sentencepiece sacrebleu sacremoses jieba py3langid rapidfuzz".split()  # noqa: SIM905


def _converter(kind: Any) -> Callable[[str], Any]:
    """Paths, names and numbers are given as they are, and anything nested as JSON."""

    def value(text: str) -> Any:
        adapter = TypeAdapter(kind)
        nested = text.startswith(("{", "[")) and kind not in (str, Path)
        try:
            return adapter.validate_json(text) if nested else adapter.validate_python(text)
        except ValidationError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return value


def _parser(name: str, function: Callable[..., None]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"cribmt stage {name}", description=function.__doc__, allow_abbrev=False)
    parser.add_argument("--log", type=Path, help="a file for this command and its messages")
    if name == "train":
        parser.add_argument("--processes", type=int, default=1, help="above 1, torchrun starts so many on this node")
    kinds = get_type_hints(function)
    for key, parameter in inspect.signature(function).parameters.items():
        option, kind = f"--{key.replace('_', '-')}", kinds[key]
        if get_origin(kind) is list:
            parser.add_argument(option, type=_converter(kind.__args__[0]), nargs="*", required=True)
        elif parameter.default is parameter.empty:
            parser.add_argument(option, type=_converter(kind), required=True)
        else:  # a rule that has no such input gives the option without a value
            parser.add_argument(
                option, type=_converter(kind), nargs="?", default=parameter.default, const=parameter.default
            )
    return parser


def _versions() -> dict[str, str]:
    """The software that shaped this job's result, for the report."""
    loaded = {name: getattr(sys.modules.get(name), "__version__", None) for name in _RECORDED}
    return {"python": sys.version.split()[0]} | {name: str(number) for name, number in loaded.items() if number}


def _launch(processes: int, arguments: list[str]) -> None:
    from torch.distributed.elastic.multiprocessing.api import SignalException
    from torch.distributed.elastic.multiprocessing.errors import ChildFailedError
    from torch.distributed.run import main as torchrun

    os.environ.setdefault("OMP_NUM_THREADS", "1")  # as torchrun would, with a warning; --threads decides
    options = ["--standalone", "--local-addr=127.0.0.1", f"--nproc-per-node={processes}", "--no-python"]
    try:  # without "--", torchrun takes the stage's --log for an ambiguous option of its own
        torchrun([*options, "--", sys.executable, "-P", "-m", "cribmt", "stage", *arguments])
    except (ChildFailedError, SignalException):
        raise CribmtError("training did not finish. The processes' messages above say why.") from None


def run(options: argparse.Namespace) -> None:
    chooser = argparse.ArgumentParser(prog="cribmt stage", description="Run one step of the workflow.")
    chooser.add_argument("name", choices=STAGES, metavar="NAME", help=", ".join(STAGES))
    name = chooser.parse_args(options.arguments[:1]).name
    function = resolve_name(f"cribmt.{STAGES[name]}")
    # A value that may be too long for a command line comes on standard input.
    given = [sys.stdin.read().strip() if text == "-" else text for text in options.arguments[1:]]
    arguments = vars(_parser(name, function).parse_args(given))
    rank = os.getenv("RANK") if "TORCHELASTIC_RUN_ID" in os.environ else None
    if (processes := arguments.pop("processes", 1)) > 1 and rank is None:
        _launch(processes, [name, *given])
        return
    if rank not in (None, "0"):  # the first process speaks for all
        arguments["log"] = None
        logging.getLogger("cribmt").setLevel(logging.ERROR)

    # The stage's messages go to the terminal and the log. The command and its failure go to the log alone.
    path = arguments.pop("log")
    log = logging.FileHandler(path, "w", encoding="utf-8") if path else logging.NullHandler()
    logger, record = logging.getLogger("cribmt"), logging.getLogger("cribmt.record")
    logger.addHandler(log)
    record.handlers, record.propagate = [log], False
    record.info(shlex.join(["cribmt", "stage", name, *given]))
    try:
        function(**arguments)
    except Exception as error:
        record.error(advice(error) or error, exc_info=not (advice(error) or isinstance(error, CribmtError | OSError)))
        raise
    # Snakemake's record of memory is a sample, and misses short peaks.
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    record.info(f"peak memory: {peak} MB")
    record.info(f"versions: {json.dumps(_versions())}")
