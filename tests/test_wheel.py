"""The built package does the whole job away from the checkout: from a TMX file to a translated PO file."""

import shutil
import site
import subprocess
import sys
import sysconfig
import venv

import pytest

from toy import MICRO, ROOT, lexicon, po, tmx, toy_rows

pytestmark = pytest.mark.slow


def call(*command, folder):
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-4000:]
    return result.stdout


def install(folder):
    """The wheel is built from the source archive. It borrows the libraries of the Python that runs the tests."""
    call(sys.executable, "-m", "build", "--outdir", folder / "dist", ROOT, folder=folder)
    venv.create(folder / "env")
    python, (wheel,) = folder / "env/bin/python", folder.glob("dist/*.whl")
    call(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", wheel, folder=folder)
    libraries = sysconfig.get_path("purelib", vars={"base": folder / "env"})
    (folder / libraries / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    assert call(python, "-c", "import cribmt; print(cribmt.__file__)", folder=folder).startswith(libraries)
    return folder / "env/bin/cribmt"


def test_init_run_and_translate(tmp_path):
    if not shutil.which("msgfmt"):
        pytest.skip("needs gettext's msgfmt")
    cribmt, project = install(tmp_path), tmp_path / "my project"
    unit = '<tu><tuv xml:lang="en-US"><seg>{en}</seg></tuv><tuv xml:lang="de-DE"><seg>{de}</seg></tuv></tu>'
    (tmp_path / "my export.tmx").write_text(tmx("\n".join(unit.format(**row) for row in toy_rows(900))))
    call(cribmt, "init", project, "--corpus", "my export.tmx", folder=tmp_path)
    small = f"model: {MICRO}\ntraining: {{batch_tokens: 150}}\nfilters: {{language: 'off'}}\nthreads: 1"
    (project / "small.yaml").write_text(small)
    configs = ("--configfile", "config.yaml", "--configfile", "small.yaml")
    call(cribmt, "run", *configs, folder=project)
    assert "Nothing to be done" in call(
        cribmt, "run", *configs, "--dry-run", "--profile", "profiles/cluster", folder=project
    )
    assert "Use crib" in (project / "results/summary.txt").read_text()

    en, de = (" ".join(lexicon(code)[:4]) for code in ("en", "de"))
    entry = f'#, c-format\nmsgid "%s {en}."\nmsgid_plural "%s {en} %d."\nmsgstr[0] ""\nmsgstr[1] ""'
    (tmp_path / "app.po").write_text(po(entry))
    shutil.move(project / "results/models/crib", tmp_path / "model")
    shutil.rmtree(project)
    call(cribmt, "translate", "model", "app.po", "-o", "de.po", folder=tmp_path)
    assert sum(word in (tmp_path / "de.po").read_text() for word in de.split()) >= 3
    call("msgfmt", "--check-format", "--use-fuzzy", "de.po", folder=tmp_path)
