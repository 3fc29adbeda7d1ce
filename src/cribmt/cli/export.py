"""cribmt export"""

import logging
import shutil
from argparse import Namespace

from cribmt.decoding.package import Package
from cribmt.decoding.translator import Translator
from cribmt.errors import CribmtError
from cribmt.interop.ctranslate import export
from cribmt.text.subwords import Subwords

logger = logging.getLogger(__name__)


def run(options: Namespace) -> None:
    package, direction = (
        Package.load(options.model),
        Translator.load(options.model).direction(options.source, options.target),
    )
    weights = next(route.weights for route in package.routes if route.direction == direction)
    if not weights:
        raise CribmtError(f"{options.model} has no model to export")
    if options.folder.exists() and any(options.folder.iterdir()):
        raise CribmtError(f"{options.folder} is not empty. Name a new folder.")
    subwords = Subwords(options.model / package.subwords)
    tag = export(options.model / weights, subwords, direction, options.folder, options.quantization)
    for side, language in direction._asdict().items():
        shutil.copyfile(options.model / package.subwords / subwords.files[language], options.folder / f"{side}.spm")
    logger.info(f"wrote {options.folder}" + (f". Start each source with the token {tag}" if tag else ""))
