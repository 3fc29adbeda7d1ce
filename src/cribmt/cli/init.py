"""cribmt init"""

import json
import logging
from argparse import Namespace
from importlib.resources import files
from string import Template

from cribmt.errors import CribmtError

logger = logging.getLogger(__name__)


def run(options: Namespace) -> None:
    path = options.folder / "config.yaml"
    if path.exists():
        raise CribmtError(f"{path} exists already")
    corpus = str(options.corpus.absolute()) if options.corpus else "data/memory.tmx"
    template = Template((files("cribmt.cli") / "config.template").read_text("utf-8"))
    options.folder.mkdir(parents=True, exist_ok=True)
    values = {"corpus": json.dumps(corpus, ensure_ascii=False), "source": options.source, "target": options.target}
    path.write_text(template.substitute(values), "utf-8")
    logger.info(f"wrote {path}. Look it over, then run `cribmt run` in that folder.")
