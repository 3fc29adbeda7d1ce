import os
import signal
from collections import Counter

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from torch.nn import functional

from cribmt.config.history import Epoch
from cribmt.corpus.records import read_records
from cribmt.corpus.store import Ragged, write_column
from cribmt.errors import CribmtError
from cribmt.model.copying import Choice
from cribmt.model.devices import Compute
from cribmt.model.inputs import Segments
from cribmt.training.batches import Batch, Task, epoch_batches, open_tasks
from cribmt.training.loss import output_loss
from cribmt.training.optimizers import Muon, rate_factor
from cribmt.training.trainer import Trainer

from toy import random_ids, recipe, train, write_feed

ON_EACH_DEVICE = pytest.mark.parametrize("gpu", [False, pytest.param(True, marks=pytest.mark.cuda)])


@pytest.fixture
def feed(tmp_path):
    rows = random_ids(200, 0)
    return write_feed(tmp_path / "data", rows, rows)


def history(model):
    return read_records([model.parent / "history.tsv"], Epoch)


@ON_EACH_DEVICE
def test_the_fused_loss_and_its_gradients_equal_torchs(device, gpu):
    torch.manual_seed(0)
    states, weight = (torch.randn(n, 16, device=device, requires_grad=True) for n in (600, 5000))
    targets = torch.randint(5000, (600,), device=device)
    loss, nll = output_loss(states, weight, targets.int(), 0.1, torch.float32)
    expected = functional.cross_entropy(states @ weight.T, targets, label_smoothing=0.1, reduction="sum")
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(nll, functional.cross_entropy(states @ weight.T, targets, reduction="sum"))
    gradients = (torch.autograd.grad(x / 7, (states, weight)) for x in (loss, expected))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


@ON_EACH_DEVICE
def test_the_loss_in_bf16_is_near_that_in_fp32(device, gpu):
    torch.manual_seed(0)
    states, weight = (torch.randn(n, 32, device=device).mul_(0.5).requires_grad_() for n in (300, 1001))
    targets = torch.randint(1001, (300,), device=device)
    losses = (output_loss(states, weight, targets, 0.1, dtype)[0] for dtype in (torch.bfloat16, torch.float32))
    for low, high in zip(*([x, *torch.autograd.grad(x, (states, weight))] for x in losses), strict=True):
        assert (low - high).norm() < 0.02 * high.norm()


@ON_EACH_DEVICE
def test_a_copy_heads_loss_adds_the_mixture_and_leaves_the_vocabulary_its_own(device, gpu):
    torch.manual_seed(0)
    states, weight, scores = (torch.randn(n, 6, device=device, requires_grad=True) for n in (40, 9, 40))
    targets, ids = torch.randint(9, (40,), device=device), torch.randint(9, (40, 5), device=device)
    p, logits = scores.softmax(1), states @ weight.T
    loss, nll = output_loss(states, weight, targets, 0.1, torch.float32, Choice(p[:, 0], p[:, 1:], ids))
    mixture = functional.nll_loss(
        (logits.detach().softmax(1) * p[:, :1]).scatter_add(1, ids, p[:, 1:]).log(), targets, reduction="sum"
    )
    expected = mixture + functional.cross_entropy(logits, targets, label_smoothing=0.1, reduction="sum")
    torch.testing.assert_close((loss, nll), (expected, mixture))
    gradients = (torch.autograd.grad(x, (states, weight, scores), retain_graph=True) for x in (loss, expected))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_a_human_crib_is_the_corpuss_own_translation(tmp_path):
    rows = random_ids(20, 0)
    feed, french = write_feed(tmp_path, rows, rows), random_ids(20, 1)
    write_column(tmp_path / "ids" / "fr", french, np.int32)
    assert not open_tasks([feed], recipe(), pseudo=True)[0].auxiliaries
    chosen = recipe(human=["fr", "de"])  # never the target
    (batch,) = epoch_batches(open_tasks([feed], chosen, pseudo=True), chosen, 0)
    assert [crib.tolist() for crib in batch.segments.auxiliary] == [french[row].tolist() for row in batch.rows]


def test_muon_makes_torchs_updates():
    torch.manual_seed(0)
    ours = [torch.randn(shape, requires_grad=True) for shape in ((24, 8), (24, 8), (8, 24))]
    start, theirs = [x.detach().clone() for x in ours], [x.detach().clone().requires_grad_() for x in ours]
    optimizers = (
        Muon(ours, 0.1, torch.float32),
        torch.optim.Muon(theirs, 0.01, 0.1, adjust_lr_fn="match_rms_adamw"),
    )
    for group in optimizers[0].param_groups:
        group["lr"] = 0.01
    for _ in range(3):
        for a, b in zip(ours, theirs, strict=True):
            a.grad = torch.randn_like(a)
            b.grad = a.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    for a, b, origin in zip(ours, theirs, start, strict=True):
        assert (a - b).norm() < 0.03 * (b - origin).norm()


def test_schedules_warm_up_and_decay():
    linear, root = (recipe(training={"warmup": 10, "schedule": name}).training for name in ("linear", "inverse_sqrt"))
    assert [rate_factor(linear, update, 110) for update in (5, 10, 61, 110)] == [0.5, 1, 0.5, 0.01]
    assert rate_factor(root, 40, 110) == 0.5


def test_an_epoch_holds_each_pair_once_in_batches_of_the_set_size(feed):
    batches = epoch_batches(open_tasks([feed], recipe(), pseudo=True), recipe(), 0)
    assert sorted(np.concatenate([batch.rows for batch in batches])) == list(range(200))
    assert all(120 < batch.tokens < 157 for batch in batches)


def test_temperature_and_auxiliaries_are_drawn_in_their_shares():
    rows = Ragged.of(random_ids(6400, 0))
    odd_only = rows.take(np.where(np.arange(6400) % 2, np.arange(6400), -1))
    tasks = [
        Task("de", np.arange(6400), Segments(rows), rows, auxiliaries={"fr": rows, "cs": odd_only}),
        Task("fr", np.arange(200), Segments(rows), rows),
    ]
    drawn = Counter()
    for batch in epoch_batches(tasks, recipe(auxiliary_dropout=0.5), 3):
        drawn[batch.task.target_language, batch.auxiliary] += len(batch.rows)
        assert batch.auxiliary is None or batch.segments.auxiliary.lengths.all()
    assert drawn["fr", None] == 2200  # 6400 ** 0.2 is twice 200 ** 0.2
    assert [drawn["de", code] for code in (None, "fr", "cs")] == pytest.approx([2200, 1650, 550], rel=0.1)


def test_accumulated_batches_update_like_one(feed, subwords, device):
    chosen = recipe(training={"optimizer": "adam", "clip_norm": None})
    (task,), gradients = open_tasks([feed], chosen, pseudo=True), []
    for parts in ([np.arange(40)], [np.arange(7), np.arange(7, 40)]):
        trainer = Trainer(chosen, subwords, Compute(device, torch.float32), 10)
        trainer.update([Batch(task, rows, None) for rows in parts], 1)
        gradients.append([trainer.optimizers[0].state[weight]["exp_avg"] for weight in trainer.parameters])
    torch.testing.assert_close(*gradients, atol=1e-7, rtol=1e-4)


@ON_EACH_DEVICE
@pytest.mark.parametrize(
    ("optimizer", "precision"), [("adam", "fp32"), ("muon", "bf16"), ("muon", "fp16"), ("muon", "auto")]
)
def test_the_loss_falls_in_every_precision(tmp_path, subwords_folder, feed, optimizer, precision, gpu):
    chosen = recipe(training={"optimizer": optimizer, "precision": precision, "epochs": 14})
    losses = [epoch.dev_loss for epoch in history(train(tmp_path / "run", chosen, subwords_folder, feed, feed))]
    assert losses[-1] < 2  # no model that ignores the source gets under 2.3
    assert list((tmp_path / "run" / "tensorboard").glob("events.*"))


def test_the_same_seed_gives_the_same_weights_on_two_threads(tmp_path, subwords_folder):
    feed = write_feed(tmp_path / "data", random_ids(400, 0, 20, 30), random_ids(400, 1, 20, 30))
    chosen = recipe({"width": 64, "dropout": 0.1}, training={"epochs": 1, "batch_tokens": 6000, "precision": "auto"})
    first, second = (train(tmp_path / name, chosen, subwords_folder, feed, threads=2) for name in "ab")
    assert first.read_bytes() == second.read_bytes()


def interrupted(monkeypatch, at, action):
    """Records the updates made, and does something just before one of them, once."""
    update, made = Trainer.update, []

    def watched(self, batches, number):
        made.append(number)
        if made.count(at) == 1 and number == at:
            action(self)
        return update(self, batches, number)

    monkeypatch.setattr(Trainer, "update", watched)
    return made


def terminate(_):
    os.kill(os.getpid(), signal.SIGTERM)


def crash(_):
    raise CribmtError("killed")


@ON_EACH_DEVICE
@pytest.mark.parametrize(
    ("at", "action", "resumed_at"),
    [(3, terminate, 4), (7, terminate, 8), (21, terminate, None), (10, crash, 8)],
)
def test_a_resumed_run_ends_as_an_unbroken_one(
    tmp_path, monkeypatch, subwords_folder, feed, at, action, resumed_at, gpu
):
    chosen = recipe({"dropout": 0.2}, training={"epochs": 3, "average": 2})
    unbroken = train(tmp_path / "unbroken", chosen, subwords_folder, feed, feed)
    assert [epoch.updates for epoch in history(unbroken)] == [7, 14, 21]
    made = interrupted(monkeypatch, at, action)
    with pytest.raises(CribmtError):
        train(tmp_path / "broken", chosen, subwords_folder, feed, feed)
    resumed = train(tmp_path / "broken", chosen, subwords_folder, feed, feed)
    assert made[at:] == list(range(resumed_at or 22, 22))
    if gpu:  # its sums have no fixed order
        assert history(resumed)[-1].dev_loss == pytest.approx(history(unbroken)[-1].dev_loss, abs=0.02)
    else:
        assert resumed.read_bytes() == unbroken.read_bytes()


def test_a_run_that_is_killed_at_every_update_ends_as_an_unbroken_one(tmp_path, monkeypatch, subwords_folder, feed):
    chosen, update, made = recipe({"dropout": 0.2}, training={"precision": "auto", "accumulate": 2}), Trainer.update, []
    unbroken = train(tmp_path / "unbroken", chosen, subwords_folder, feed, feed)

    def killed_the_first_time(self, batches, number):
        made.append(number)
        nll = update(self, batches, number)
        return crash(self) if made.count(number) == 1 else nll

    monkeypatch.setattr(Trainer, "update", killed_the_first_time)
    for _ in range(8):
        with pytest.raises(CribmtError, match="killed"):
            train(tmp_path / "broken", chosen, subwords_folder, feed, feed, checkpoint_updates=3)
    resumed = train(tmp_path / "broken", chosen, subwords_folder, feed, feed, checkpoint_updates=3)
    assert resumed.read_bytes() == unbroken.read_bytes()
    assert made == [1, 1, 2, 1, 2, 3, 1, 2, 3, 4, 4, 5, 5, 6, 5, 6, 7, 7, 8, 7, 8]
    train(tmp_path / "broken", chosen, subwords_folder, feed, feed)  # as when Snakemake never heard of its end
    assert (len(made), resumed.read_bytes()) == (21, unbroken.read_bytes())


@pytest.mark.parametrize(("schedule", "first"), [("inverse_sqrt", 15), ("linear", 1)])
def test_more_epochs_go_on_from_fewer_where_that_gives_the_same_model(
    tmp_path, monkeypatch, subwords_folder, feed, schedule, first
):
    def run(folder, epochs):
        training = {"schedule": schedule, "warmup": 5, "weight_decay": 0.1, "average": 3, "epochs": epochs}
        checkpoints = tmp_path / folder / "checkpoints" / str(epochs)
        return train(tmp_path / folder, recipe(training=training), subwords_folder, feed, checkpoints=checkpoints)

    expected = run("at once", 3).read_bytes()
    run("raised", 2)
    made = interrupted(monkeypatch, 0, crash)
    assert run("raised", 3).read_bytes() == expected
    assert made == list(range(first, 22))


@pytest.mark.parametrize("change", ["settings", "data"])
def test_a_checkpoint_of_other_settings_or_data_is_not_resumed(tmp_path, monkeypatch, subwords_folder, feed, change):
    made = interrupted(monkeypatch, 3, terminate)
    with pytest.raises(CribmtError, match="stopped after update 3"):
        train(tmp_path, recipe(), subwords_folder, feed)
    if change == "data":
        write_feed(tmp_path / "data", random_ids(200, 0), random_ids(200, 1))
    train(tmp_path, recipe(seed=1 + (change == "settings")), subwords_folder, feed)
    assert made[3] == 1


def test_a_loss_that_is_not_finite_fails_and_keeps_the_last_good_checkpoint(
    tmp_path, monkeypatch, subwords_folder, feed
):
    interrupted(monkeypatch, 9, lambda trainer: trainer.parameters[1].data.fill_(torch.nan))
    with pytest.raises(CribmtError, match="no longer finite"):
        train(tmp_path, recipe(), subwords_folder, feed, minutes=0)
    (path,) = tmp_path.glob("checkpoints/*/last.pt")
    assert all(weight.isfinite().all() for weight in torch.load(path)["trainer"]["model"].values())
    assert not (tmp_path / "model.safetensors").exists()
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(CribmtError, match="is damaged"):
        train(tmp_path, recipe(), subwords_folder, feed)


def test_early_stopping_keeps_the_best_epoch_and_averaging_the_last(tmp_path, monkeypatch, subwords_folder, feed):
    def run(name, **training):
        losses, seen = iter([3.0, 1.0, 2.0, 2.5, 0.1]), []

        def validate(self, _):
            seen.append(self.model.output_weight.detach().clone())
            return next(losses)

        monkeypatch.setattr(Trainer, "validate", validate)
        model = train(tmp_path / name, recipe(training=training), subwords_folder, feed, feed)
        return load_file(model)["embedding.weight"], seen

    weights, epochs = run("stopped", epochs=5, patience=2)
    assert len(epochs) == 4
    assert torch.equal(weights, epochs[1])
    weights, epochs = run("averaged", epochs=5, average=2, max_updates=16)
    assert len(epochs) == 3
    torch.testing.assert_close(weights, (epochs[1] + epochs[2]) / 2)
