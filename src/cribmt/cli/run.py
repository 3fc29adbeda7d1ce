"""cribmt run"""

import os
import sys
from argparse import Namespace
from pathlib import Path

import cribmt
from cribmt.errors import CribmtError

_SCHEDULING = ("--cores", "-c", "--jobs", "-j", "--profile", "--executor", "-e")


def snakefile() -> Path:
    """A wheel carries the workflow. In a checkout it lies at the top."""
    package = Path(cribmt.__file__).resolve().parent
    packaged = package / "workflow" / "files" / "Snakefile"
    return packaged if packaged.exists() else package.parent.parent / "Snakefile"


def run(options: Namespace) -> None:
    for path in options.configfile:
        if not path.is_file():
            raise CribmtError(f"no such file: {path}. `cribmt init .` writes a config.")
    command = [sys.executable, "-m", "snakemake", "--snakefile", snakefile(), "--configfile", *options.configfile]
    if not any(argument.startswith(_SCHEDULING) for argument in options.arguments):
        command += ["--cores", "all"]
    # The shipped profiles lie beside the Snakefile, and not in the user's folder.
    shipped = {name for name in ("profiles/slurm", "profiles/cluster") if not Path(name).exists()}
    arguments = [snakefile().parent / argument if argument in shipped else argument for argument in options.arguments]
    # The last option takes no value, so that a target can follow it.
    command += ["--quiet", "rules", "host", "--rerun-incomplete", *arguments]
    os.execv(sys.executable, [*map(str, command)])
