"""The workflow on a real Slurm of one node, in a network namespace that leads nowhere."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress

import pytest

from toy import ROOT, snakemake, wait_for, write_config, write_corpora

pytestmark = [pytest.mark.slurm, pytest.mark.xdist_group("slurm")]

SETTINGS = {"systems": ["bisource", "crib"], "training": {"epochs": 2, "batch_tokens": 200}, "shards": 2}
QUICK = {"slurm": ["--slurm-init-seconds-before-status-checks=1"], "cluster": []}


class Cluster:
    def __init__(self, pid):
        self.enter = ["nsenter", f"--target={pid}", "--net", "--mount"]
        self.controllers = []

    def call(self, *command):
        return subprocess.run([*self.enter, *command], capture_output=True, text=True, check=True).stdout

    def start(self, folder, profile, *arguments):
        command = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile", "--configfile", "my.yaml"]
        command += ["--profile", ROOT / "profiles" / profile, "--seconds-between-status-checks=1", *QUICK[profile]]
        with (folder / "output").open("w") as log:
            controller = subprocess.Popen(
                [*self.enter, "env", f"--chdir={folder}", "CUDA_VISIBLE_DEVICES=", *command, *arguments],
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.controllers.append(controller)
        return controller

    def run(self, folder, *arguments):
        assert self.start(folder, *arguments).wait(600) == 0, (folder / "output").read_text()[-6000:]
        return (folder / "output").read_text()

    def jobs(self, field="%i"):
        return self.call("squeue", "--noheader", f"--format={field}").split()

    def kill_controllers(self):
        for controller in self.controllers:
            if controller.poll() is None:
                os.killpg(controller.pid, signal.SIGKILL)
                controller.wait()


def attempt(folder, since):
    """The log of a training job that has done an epoch after `since`, under a name that Snakemake will not remove."""
    kept = folder / "attempt.log"

    def found():
        kept.unlink(missing_ok=True)
        for log in folder.glob("logs/models/*/model.safetensors.log"):
            with suppress(FileNotFoundError):
                kept.hardlink_to(log)
                return re.search(rf"{since}(?s:.*)epoch \d+ done", kept.read_text())
        return None

    wait_for(found)
    return kept


def last_update(log):
    return wait_for(lambda: re.search(r"stopped after update ([\d,]+)\. ", log.read_text()))[1]


@pytest.fixture(scope="module")
def slurm():
    if not shutil.which("slurmctld") or os.geteuid():
        pytest.skip("needs root, and Slurm's and munge's programs")
    with tempfile.TemporaryDirectory() as folder:
        command = ["unshare", "--net", "--mount", ROOT / "tests/cluster.sh", folder]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as daemons:
            assert daemons.stdout.readline() == "ready\n"
            yield daemons.pid


@pytest.fixture
def cluster(slurm):
    """A test that fails leaves no job in the next one's queue."""
    yield (cluster := Cluster(slurm))
    cluster.kill_controllers()
    cluster.call("scancel", "--me")
    wait_for(lambda: not cluster.jobs())


def project(folder, **settings):
    folder.mkdir(exist_ok=True)
    write_corpora(folder)
    write_config(folder, **settings)
    return folder


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    snakemake(folder := project(tmp_path_factory.mktemp("local"), **SETTINGS))
    return folder


@pytest.mark.parametrize("profile", QUICK)
def test_a_profile_gives_the_scores_and_weights_of_a_local_run(cluster, local, tmp_path, profile):
    assert cluster.call("ip", "-oneline", "route", "show", "default") == ""
    output = cluster.run(project(tmp_path, **SETTINGS), profile)
    models = list(local.glob("work/models/*/model.safetensors"))
    assert len(models) == 3
    for path in [local / "results/scores.tsv", *models]:
        assert (tmp_path / path.relative_to(local)).read_bytes() == path.read_bytes()
    submitted, steps = len(re.findall("(?i)submitted", output)), int(re.findall(r"of (\d+) steps", output)[-1])
    assert 20 < submitted < steps - 20  # the small steps are local or grouped


@pytest.mark.parametrize("profile", QUICK)
def test_training_loses_no_update_to_preemption_scancel_or_its_controllers_death(cluster, tmp_path, profile):
    folder = project(tmp_path, training={"epochs": 150, "batch_tokens": 200})
    snakemake(folder, "preprocess")
    cluster.start(folder, profile, "train")

    log = attempt(folder, "parameters")
    [job], [memory] = cluster.jobs(), cluster.jobs("%m")
    cluster.call("sbatch", "--partition=urgent", "--exclusive", "--output=/dev/null", "--wait", "--wrap=true")
    update = last_update(log)
    cluster.call("scontrol", "update", f"job={job}", "StartTime=now")  # Slurm would hold it for two minutes

    log = attempt(folder, f"resuming after update {update}\n")
    assert (cluster.jobs(), cluster.jobs("%m")) == ([job], [memory])
    cluster.call("scancel", job)

    attempt(folder, f"resuming after update {last_update(log)}\n")
    [retry] = cluster.jobs()
    assert (retry != job, cluster.jobs("%m")) == (True, [memory])

    cluster.kill_controllers()
    wait_for(lambda: not cluster.jobs())
    weights = next(folder.glob("work/models/*/model.safetensors")).read_bytes()
    cluster.run(folder, profile, "--unlock")
    assert "train_model" not in cluster.run(folder, profile, "train")
    assert (folder / "results/models/bilingual/en-de.safetensors").read_bytes() == weights
