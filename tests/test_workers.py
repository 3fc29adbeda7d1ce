"""Training in several processes."""

import signal
import socket
import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from cribmt.config.history import Epoch
from cribmt.corpus.records import read_records
from cribmt.training.batches import Batch
from cribmt.training.workers import Workers

from toy import random_ids, recipe, train, training_command, wait_for, write_feed


@pytest.fixture
def feed(tmp_path):
    """Some batches hold one long pair, which leaves a process with nothing, and only some use the gate."""
    rows = random_ids(45, 0) + random_ids(3, 1, 70, 80)
    return write_feed(tmp_path / "data", rows, rows, auxiliary=rows)


def gated(**training):
    settings = {"batch_tokens": 60, "warmup": 10} | training
    return recipe(fusion={"auxiliary": "gated"}, auxiliary=["fr"], auxiliary_dropout=0.5, training=settings)


def assert_same_training(one, two):
    for first, second in zip(*(read_records([folder / "history.tsv"], Epoch) for folder in (one, two)), strict=True):
        assert first.updates == second.updates
        assert (first.train_loss, first.dev_loss) == pytest.approx((second.train_loss, second.dev_loss), abs=1e-4)
    ours, theirs = (load_file(folder / "model.safetensors") for folder in (one, two))
    for name in ours:
        if not name.endswith("value.bias"):  # a key's bias has no gradient but rounding, which Adam magnifies
            torch.testing.assert_close(ours[name], theirs[name], atol=5e-5, rtol=0)


@pytest.mark.parametrize("count", [1, 2, 3, 8])
@pytest.mark.parametrize("sizes", [[1], [7], [3, 1, 4], [2] * 9])
def test_the_shares_hold_each_pair_once(count, sizes):
    batches = [Batch(None, rows, None) for rows in np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])]
    shares = [Workers(rank, count).share(batches) for rank in range(count)]
    assert sorted(row for share in shares for _, piece in share for row in piece.rows) == list(range(sum(sizes)))
    assert max(map(len, shares)) - min(map(len, shares)) <= 1


@pytest.mark.parametrize("gpu", [False, pytest.param(True, marks=pytest.mark.cuda)])
def test_two_processes_train_as_one_does(tmp_path, monkeypatch, subwords_folder, feed, gpu):
    if gpu and torch.cuda.device_count() < 2:
        pytest.skip("needs two GPUs")
    if not gpu:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    train(tmp_path / "one", gated(), subwords_folder, feed, feed)
    command = training_command(tmp_path / "two", gated(), subwords_folder, feed, feed, processes=2)
    result = subprocess.run([sys.executable, *command], capture_output=True, text=True)
    assert (result.returncode, "each of 2 processes" in result.stderr) == (0, True), result.stderr
    assert (tmp_path / "two.log").read_text().count("each of 2 processes") == 1
    assert_same_training(tmp_path / "one", tmp_path / "two")


@pytest.mark.slow
def test_two_nodes_with_uneven_batches_train_as_one_process_does(tmp_path, monkeypatch, subwords_folder, feed):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    chosen = gated(accumulate=3, optimizer="adam")
    train(tmp_path / "one", chosen, subwords_folder, feed, feed)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nnodes=2", "--nproc-per-node=1"]
    torchrun += ["--rdzv-backend=c10d", f"--rdzv-endpoint=127.0.0.1:{port}", "--local-addr=127.0.0.1"]
    command = [*torchrun, "-m", "--", *training_command(tmp_path / "two", chosen, subwords_folder, feed, feed)[1:]]
    assert [node.wait(180) for node in [subprocess.Popen(command) for _ in range(2)]] == [0, 0]
    assert_same_training(tmp_path / "one", tmp_path / "two")


@pytest.mark.slow
def test_sigterm_saves_two_processes_and_they_go_on_to_the_same_weights(tmp_path, monkeypatch, subwords_folder, feed):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    unbroken, broken = (
        [sys.executable, *training_command(tmp_path / name, gated(epochs=20), subwords_folder, feed, processes=2)]
        for name in ("unbroken", "broken")
    )
    subprocess.run(unbroken, check=True)
    job = subprocess.Popen(broken, stderr=subprocess.PIPE, text=True)
    wait_for(lambda: list(tmp_path.glob("broken/checkpoints/*/last.pt")))
    job.send_signal(signal.SIGTERM)
    message = job.communicate()[1]
    assert "Traceback" not in message
    update = message.partition("stopped after update ")[2].partition(".")[0]
    assert f"resuming after update {update}\n" in subprocess.run(broken, capture_output=True, text=True).stderr
    assert len({path.read_bytes() for path in tmp_path.glob("*broken/model.safetensors")}) == 1
