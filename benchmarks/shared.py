"""What the benchmarks share."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("CRIBMT_DATA", ROOT.parent / "shared" / "data")).resolve()
