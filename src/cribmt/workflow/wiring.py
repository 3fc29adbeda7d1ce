"""What the Snakefile and its rules call that is not particular to one stage."""

import re
import shlex
import shutil
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pydantic_core import to_json
from snakemake.settings.types import DeploymentMethod

import cribmt
from cribmt.config.load import load_config
from cribmt.errors import CribmtError
from cribmt.workflow.plan import Plan


def load_plan(workflow: Any) -> Plan:
    """The config is read anew from the files: Snakemake's own copy has turned Norwegian into False."""
    default = Path("config.yaml") if Path("config.yaml").exists() else Path(workflow.basedir, "config.yaml")
    try:
        return Plan(load_config(workflow.overwrite_configfiles or [default], workflow.config_settings.config))
    except CribmtError as error:
        sys.exit(f"cribmt: {error}")  # Snakemake would add its stack to an exception


def _uses_conda(workflow: Any) -> bool:
    return DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method


def require_tools(workflow: Any) -> None:
    """Stops a run at its start, rather than hours in, if it has a job whose tools are only in conda's environment."""
    if not _uses_conda(workflow):
        needed = {Path(str(job.conda_env_spec.file)).stem for job in workflow.dag.needrun_jobs() if job.conda_env_spec}
        if "fairseq" in needed and not shutil.which("fairseq-train"):
            sys.exit("cribmt: engine: fairseq needs fairseq-train. Run with --sdm conda, or put it on the PATH.")
        if "lucene" in needed and not find_spec("pyserini"):
            sys.exit('cribmt: engine: lucene needs pyserini. Run with --sdm conda, or `pip install ".[lucene]"`.')


def shell_prefix(workflow: Any) -> str:
    """Defines `cribmt` in each job's shell: this very package, on the libraries of the job's environment."""
    python = shlex.quote(sys.executable)
    if _uses_conda(workflow):
        # The package's own parent may be a site-packages, whose libraries would hide the environment's.
        package = Path(cribmt.__file__).resolve().parent
        link = Path(".snakemake", "code", *package.parts[1:-1], "cribmt")
        link.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            link.symlink_to(package)
        python = f"PYTHONPATH={shlex.quote(str(link.parent))} python"
    # glibc otherwise hands each freed tensor back to the system, and faults the next one in again.
    malloc = "MALLOC_TRIM_THRESHOLD_=1073741824 MALLOC_MMAP_THRESHOLD_=1073741824"
    prefix = f'set -euo pipefail; cribmt() {{ {malloc} {python} -P -m cribmt "$@"; }}; '
    return prefix.replace("{", "{{").replace("}", "}}")


def as_json(value: object) -> str:
    return to_json(value).decode()


def one_of(names: Iterable[object]) -> str:
    """A wildcard constraint."""
    return "|".join(re.escape(str(name)) for name in names) or "(?!)"


def scaled(plan: Plan, base: int, per_megabyte: float) -> Callable[..., int]:
    """A resource that grows with the training text, and with each further attempt."""
    amount = base + round(per_megabyte * plan.corpora.megabytes)
    return lambda wildcards, attempt: amount * attempt


def stage_inputs(workflow: Any, stage: str, files: list[str]) -> Callable[[Any], list[str]]:
    """A stage target's inputs. Forcing the target forces them, which Snakemake alone would not do."""

    def inputs(_: Any) -> list[str]:
        if workflow.dag is not None and workflow.get_rule(stage) in workflow.dag.forcerules:
            workflow.dag.forcefiles.update(files)
        return files

    return inputs
