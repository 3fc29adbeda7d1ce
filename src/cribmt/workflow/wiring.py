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
from cribmt.workflow import layout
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


def shell_prefix(workflow: Any, plan: Plan) -> str:
    """Gives each job's shell jobs.sh, whose `cribmt` is this very package on the libraries of the job's environment."""
    python, package = [sys.executable], Path(cribmt.__file__).resolve().parent
    if _uses_conda(workflow):
        # The package's own parent may be a site-packages, whose libraries would hide the environment's.
        link = Path(".snakemake", "code", *package.parts[1:-1], "cribmt")
        link.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            link.symlink_to(package)
        python = ["env", f"PYTHONPATH={link.parent}", "python"]
    choice = "none" if plan.config.gpus == 0 else "scheduler" if workflow.remote_exec else "locks"
    settings = f"python=({shlex.join(python)}) base_python={shlex.quote(sys.executable)} gpu_choice={choice}"
    prefix = f"set -euo pipefail; {settings}; source {shlex.quote(str(package / 'workflow' / 'jobs.sh'))}; "
    return prefix.replace("{", "{{").replace("}", "}}")


def clear_checkpoints(workflow: Any, plan: Plan) -> None:
    """Once a run has succeeded. Until then Snakemake may not know that a model is whole, and have it made again."""
    for job in workflow.dag.jobs:
        if job.rule.name == "train_model" and not plan.models.recipes[job.wildcards.model].training.open_ended:
            shutil.rmtree(layout.CHECKPOINTS.format(model=job.wildcards.model), ignore_errors=True)


def shard_of(wildcards: Any) -> str:
    """The option --shard of a job that makes a piece, or the whole."""
    return as_json([int(number) for number in re.findall(r"\d+", wildcards.piece or "0 1")])


def as_json(value: object) -> str:
    return to_json(value).decode()


def one_of(names: Iterable[object]) -> str:
    """A wildcard constraint."""
    return "|".join(re.escape(str(name)) for name in names) or "(?!)"


def stage_inputs(workflow: Any, stage: str, files: list[str]) -> Callable[[Any], list[str]]:
    """A stage target's inputs. Forcing the target forces them, which Snakemake alone would not do."""

    def inputs(_: Any) -> list[str]:
        if workflow.dag is not None and workflow.get_rule(stage) in workflow.dag.forcerules:
            workflow.dag.forcefiles.update(files)
        return files

    return inputs
