"""The download from the Document Foundation's archive, against a server of our own."""

import io
import shutil
import tarfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest

from cribmt.corpus.libreoffice import build_help_table, download_pack
from cribmt.errors import CribmtError

PAGE = """<html><body><p id="par_menu">{menu}</p><div id="DisplayArea"><h1 id="hd_1">{title}</h1>
<p id="par_2">{press}
<span class="switchinline"><span id="MAC1">Cmd</span><span id="default1">Ctrl</span></span>+O<br>&amp; OK</p>
<p id="par_3">Left in English</p><p id="par_4">{title}</p><p id="par_5">{long}</p></div></body></html>"""
WORDS = {
    "en-US": {"menu": "Menu", "title": "Open", "press": "Press", "long": "word " * 9},
    "de": {"menu": "Menü", "title": "Öff\u00adnen", "press": "Drücke", "long": "Wort " * 9},
}


def tar(files, compression):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=f"w:{compression}") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def deb(files):
    members = {
        "debian-binary": b"2.0\n",
        "control.tar.gz": tar({"./control": b"Package: help\n"}, "gz"),
        "data.tar.xz": tar(files, "xz"),
    }
    return b"!<arch>\n" + b"".join(
        f"{name:16}{0:<12}{0:<6}{0:<6}{644:<8}{len(content):<10}`\n".encode() + content + b"\n" * (len(content) % 2)
        for name, content in members.items()
    )


@pytest.fixture
def archive(tmp_path, monkeypatch):
    for locale, words in WORDS.items():
        name = f"LibreOffice_7.4.7.2_Linux_x86-64_deb_helppack_{locale}"
        package = deb({f"./opt/libreoffice7.4/help/{locale}/text/shared/open.html": PAGE.format(**words).encode()})
        (tmp_path / f"{name}.tar.gz").write_bytes(tar({f"{name}/DEBS/libobasis7.4-{locale}-help.deb": package}, "gz"))
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr("cribmt.corpus.libreoffice.ARCHIVE", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.delenv("CRIBMT_LIBREOFFICE_ARCHIVE", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(shutil, "which", lambda _: None)  # neither apt nor dpkg
        yield
        server.shutdown()


def test_help_packs_become_a_table(tmp_path, archive):
    packs = {language: tmp_path / f"{language}.deb" for language in ("de", "en")}
    for language, pack in packs.items():
        download_pack(language=language, pack=pack)
    build_help_table(packs=packs, max_words=8, table=tmp_path / "help.tsv")
    assert (tmp_path / "help.tsv").read_text() == "de\ten\nÖffnen\tOpen\nDrücke Ctrl+O & OK\tPress Ctrl+O & OK\n"


def test_a_missing_pack_is_named(tmp_path, archive):
    with pytest.raises(CribmtError, match=r"could not download .*helppack_lv.*404"):
        download_pack(language="lv", pack=tmp_path / "lv.deb")
