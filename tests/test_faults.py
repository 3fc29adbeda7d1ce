"""A lack of disk space or memory, a second job, and input past the limits."""

import resource
import subprocess
import sys

import pytest

from cribmt.cli.main import main
from cribmt.config.load import load_config
from cribmt.corpus.segments import MAX_CHARACTERS
from cribmt.errors import CribmtError
from cribmt.training.checkpoints import exclusive
from cribmt.training.trainer import Trainer

from toy import random_ids, recipe, tmx, train, training_command, write_feed


@pytest.fixture
def feed(tmp_path):
    return write_feed(tmp_path / "data", random_ids(200, 0), random_ids(200, 0))


def test_a_checkpoint_that_does_not_fit_leaves_the_last_one_whole(tmp_path, monkeypatch, subwords_folder, feed):
    update, limits = Trainer.update, resource.getrlimit(resource.RLIMIT_FSIZE)
    unbroken = train(tmp_path / "unbroken", recipe(), subwords_folder, feed)

    def filling(self, batches, number):
        if number == 9:
            resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, limits[1]))
        return update(self, batches, number)

    with monkeypatch.context() as patch, pytest.raises(SystemExit, match=r"disk is full.*run again"):
        patch.setattr(Trainer, "update", filling)
        try:
            main(training_command(tmp_path / "run", recipe(), subwords_folder, feed, checkpoint_updates=5)[2:])
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert sorted(path.name for path in tmp_path.glob("run/checkpoints/*/*")) == ["epoch1.pt", "last.pt"]
    assert not (tmp_path / "run/model.safetensors").exists()
    assert train(tmp_path / "run", recipe(), subwords_folder, feed).read_bytes() == unbroken.read_bytes()


def test_a_model_that_does_not_fit_in_memory_ends_in_advice(tmp_path, subwords_folder, feed):
    with pytest.raises(SystemExit, match=r"out of memory.*training\.batch_tokens"):
        main(training_command(tmp_path, recipe({"feed_forward": 2**50}), subwords_folder, feed)[2:])
    assert not (tmp_path / "model.safetensors").exists()


def test_a_second_job_keeps_out_of_a_models_checkpoints(tmp_path, subwords_folder, feed):
    with exclusive(tmp_path / "checkpoints"), pytest.raises(CribmtError, match="another job is training"):
        train(tmp_path, recipe(), subwords_folder, feed)
    assert not (tmp_path / "checkpoints").exists()
    assert train(tmp_path, recipe(), subwords_folder, feed).exists()


def unit(segment):
    return tmx(f'<tu><tuv xml:lang="en"><seg>{segment}</seg></tuv><tuv xml:lang="de"><seg>b</seg></tuv></tu>')


LONG = "word " * (MAX_CHARACTERS // 4)
PAST_A_LIMIT = {
    "long.tsv": f"en\tde\n{LONG}\tb\n",
    "long.tmx": unit(LONG),
    "long.jsonl": f'{{"en": "{LONG}", "de": "b"}}\n',
    "wrapped.csv": 'en,de\n"' + LONG.replace(" ", "\n") + '",b\n',
    "wrapped.po": 'msgid ""\nmsgstr "Language: de\\n"\n\nmsgid ""\n' + f'"{LONG[:1000]}"\n' * 1250 + 'msgstr "b"\n',
    "deep.tmx": unit("<hi>" * 100_000 + "a" + "</hi>" * 100_000),
    "deep.jsonl": '{"en": ' + "[" * 100_000 + "]" * 100_000 + "}\n",
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_file_past_a_limit_is_refused_with_its_line(tmp_path, name):
    (tmp_path / name).write_text(PAST_A_LIMIT[name])
    command = [sys.executable, "-m", "cribmt", "read", name, "--languages", "en,de"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.stderr.startswith(f"cribmt: {name}, line ")
    assert ("deep" if "deep" in name else "1,000,000") in result.stderr.partition("line")[2]
    assert not result.stdout


def test_a_config_that_is_nested_without_end_is_refused(tmp_path):
    (tmp_path / "my.yaml").write_text("corpora: " + "[" * 5000 + "]" * 5000)
    with pytest.raises(CribmtError, match="nested too deeply"):
        load_config([tmp_path / "my.yaml"])
