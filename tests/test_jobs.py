"""What jobs ask a scheduler for, and how local ones share GPUs."""

import os
import subprocess
import sys

import pytest
from snakemake.iocontainers import Wildcards

from cribmt.config.load import load_config
from cribmt.errors import CribmtError
from cribmt.model.devices import Compute
from cribmt.workflow import layout
from cribmt.workflow.needs import Needs
from cribmt.workflow.plan import Plan

from toy import ROOT, write_config, write_corpora


def job(folder, commands, gpus="0,1,2", choice="locks", python=sys.executable):
    script = f'set -euo pipefail; python=("$0") base_python=$0 gpu_choice={choice}; source "$1"; {commands}'
    return subprocess.Popen(
        ["bash", "-c", script, python, ROOT / "src/cribmt/workflow/jobs.sh"],
        env=os.environ | {"TMPDIR": str(folder), "CUDA_VISIBLE_DEVICES": gpus},
        text=True,
        **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE),
    )


def holding(folder, count, **options):
    return job(folder, f"on_gpus {count}; echo $CUDA_VISIBLE_DEVICES; exec cat", **options)


def test_local_jobs_never_share_a_gpu_and_a_killed_one_frees_its_own(tmp_path):
    first = holding(tmp_path, 2)
    assert first.stdout.readline() == "0,1\n"
    waiting, single = holding(tmp_path, 2), holding(tmp_path, 0)
    assert single.stdout.readline() == "2\n"
    with pytest.raises(subprocess.TimeoutExpired):
        waiting.communicate(timeout=1)
    first.kill()
    assert waiting.communicate(timeout=30)[0] == "0,1\n"
    single.communicate()


def test_no_gpu_is_needed_unless_the_config_asks(tmp_path, monkeypatch):
    assert holding(tmp_path, 0, gpus="").communicate() == ("\n", "")
    assert holding(tmp_path, 0, choice="none").communicate() == ("\n", "")
    assert holding(tmp_path, 2, gpus="5,6", choice="scheduler").communicate() == ("5,6\n", "")
    assert "gpus: 4, but 3 can be seen" in holding(tmp_path, 4).communicate()[1]
    monkeypatch.setenv("CRIBMT_GPUS", "1")
    with pytest.raises(CribmtError, match="sees none"):
        Compute.choose("auto", 1)


def test_a_job_that_the_system_kills_says_what_to_do(tmp_path):
    (tmp_path / "python").write_text("#!/bin/sh\nkill -9 $$\n")
    (tmp_path / "python").chmod(0o755)
    killed = job(tmp_path, "cribmt stage mask", python=tmp_path / "python")
    assert "stage mask was killed, most likely for lack of memory" in killed.communicate()[1]
    assert killed.returncode == 137


def test_requests_follow_the_text_the_model_and_the_cause_of_a_failure(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_corpora(tmp_path)

    def planned(**changes):
        plan = Plan(load_config([write_config(tmp_path, **changes)]))
        return plan, Needs(plan), Wildcards(fromdict={"model": next(iter(plan.models.recipes))})

    plan, needs, model = planned()
    memory, log = needs.training_memory(), tmp_path / layout.log(layout.MODEL.format(model=model.model))
    log.parent.mkdir(parents=True)
    asked = [memory(model, 1)]
    for attempt, ending in enumerate(["40%", "stopped after update 9.", "60%"], 2):
        log.write_text(ending)
        asked.append(memory(model, attempt))
    assert asked == [asked[0] * factor for factor in (1, 2, 2, 3)]

    os.truncate(tmp_path / "toy corpus.tsv", 2 * 10**9)
    large, more, big = planned(model="big", gpus=4)
    assert (plan.shards, large.shards) == (1, 11)
    assert more.training_memory()(big, 1) > 10 * asked[0]
    assert needs.training_minutes(model) < 70 < more.training_minutes(big) <= 24 * 60
    train, dev = (Wildcards(fromdict={"set": name}) for name in ("train", "dev"))
    assert [more.minutes(10, 0.55, sharded=True)(wildcards, 1) for wildcards in (train, dev)] == [110, 10]
