import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from toy import LANGUAGES, SETTINGS, snakemake, toy_rows, write_config, write_corpora

settings.register_profile(
    "quick",
    max_examples=60,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that skips, unless it needs a GPU")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips") and not item.get_closest_marker("cuda"):
        report.outcome = "failed"
    return report


@pytest.fixture(autouse=True)
def device(request, monkeypatch):
    """Only tests marked `cuda` see a GPU."""
    import torch

    torch.set_num_threads(1)
    if not request.node.get_closest_marker("cuda"):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
        return torch.device("cpu")
    if not torch.cuda.is_available():
        pytest.skip("needs a CUDA GPU")
    return torch.device("cuda")


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("CRIBMT_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"needs the reference data in $CRIBMT_DATA or {folder}")
    return folder.resolve()


@pytest.fixture(scope="session")
def subwords_folder(tmp_path_factory):
    from cribmt.config.data import SubwordSettings
    from cribmt.text.learn_subwords import learn_from

    folder, rows = tmp_path_factory.mktemp("subwords"), toy_rows(300)
    learn_from({code: [row[code] for row in rows] for code in LANGUAGES[:3]}, SubwordSettings(size=400), folder)
    return folder


@pytest.fixture(scope="session")
def subwords(subwords_folder):
    from cribmt.text.subwords import Subwords

    return Subwords(subwords_folder)


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A run of every system on toy text. Its tests share the xdist group `workflow`."""
    folder = tmp_path_factory.mktemp("a run")
    write_corpora(folder)
    write_config(folder, **SETTINGS)
    snakemake(folder)
    return folder


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("CRIBMT_CACHE", str(folder := tmp_path_factory.mktemp("cache")))
    return folder
