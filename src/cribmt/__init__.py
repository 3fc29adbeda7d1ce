"""Translation models that read a crib beside the source."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cribmt.errors import CribmtError

if TYPE_CHECKING:
    from cribmt.decoding.requests import Translation
    from cribmt.decoding.translator import Translator
    from cribmt.memory.live import Match

__all__ = ["CribmtError", "Match", "Translation", "Translator"]
__version__ = "0.3.0"


def __getattr__(name: str) -> Any:
    """The translator loads when it is first named, so that `cribmt --help` need not wait for it."""
    if name in __all__:
        return getattr(import_module(f"cribmt.decoding.{'translator' if name == 'Translator' else 'requests'}"), name)
    raise AttributeError(name)
