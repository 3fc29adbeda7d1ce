"""Builds a multilingual table from LibreOffice's help packs (MPL-2.0)."""

import io
import logging
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
import urllib.request
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from cribmt.config.base import base_language
from cribmt.corpus.lines import write_lines
from cribmt.errors import CribmtError

logger = logging.getLogger(__name__)

ARCHIVE = "https://downloadarchive.documentfoundation.org/libreoffice/old/7.4.7.2/deb/x86_64"
_PACK = "LibreOffice_7.4.7.2_Linux_x86-64_deb_helppack_{}.tar.gz"
_LOCALES = {"en": "en-US", "zh": "zh-CN"}
_PAGE = re.compile(r"/help/[^/]+/text/(.+)\.html$")
_PARAGRAPHS = etree.XPath('//*[@id="DisplayArea"]//*[starts-with(@id, "par_") or starts-with(@id, "hd_")]')
_TEXT_TAGS = {"p", "h1", "h2", "h3", "h4", "h5", "h6"}
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\ufeff"))

Place = tuple[str, str]  # a page and a paragraph's id, the same in every language


def download_pack(*, language: str, pack: Path) -> None:
    """Fetch one language's help as a Debian package, from apt where there is apt."""
    locale = _LOCALES.get(language, language.replace("_", "-"))
    archive = os.environ.get("CRIBMT_LIBREOFFICE_ARCHIVE")
    if shutil.which("apt-get") and not archive:
        pack.write_bytes(_from_apt(f"libreoffice-help-{locale.lower()}"))
    else:
        pack.write_bytes(_from_archive(f"{archive or ARCHIVE}/{_PACK.format(locale)}"))


def _from_apt(package: str) -> bytes:
    # Package lists of our own need no root, and the system's may be missing or stale.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "lists", "partial").mkdir(parents=True)
        settings = [f"Dir::State::Lists={folder}/lists", f"Dir::Cache={folder}", "Acquire::Languages=none"]
        apt = ["apt-get", "-q", *(f"-o{setting}" for setting in settings)]
        # One broken source fails the update although the others arrive, so only the download decides.
        runs = [
            subprocess.run([*apt, *command], cwd=folder, capture_output=True, text=True)
            for command in (["update"], ["download", package])
        ]
        if runs[-1].returncode:
            raise CribmtError(
                f"apt-get could not download {package}:\n{''.join(run.stderr for run in runs)}"
                f"To use the Document Foundation's archive instead, set CRIBMT_LIBREOFFICE_ARCHIVE={ARCHIVE}"
            )
        return next(Path(folder).glob("*.deb")).read_bytes()


def _from_archive(url: str) -> bytes:
    try:
        with (
            urllib.request.urlopen(url, timeout=60) as response,
            tarfile.open(fileobj=response, mode="r|gz") as tar,
        ):
            for member in tar:
                if member.name.endswith(".deb") and (file := tar.extractfile(member)):
                    return file.read()
    except (OSError, tarfile.TarError) as error:
        raise CribmtError(f"could not download {url}: {error}") from None
    raise CribmtError(f"{url} holds no Debian package")


def _package_files(pack: Path) -> tarfile.TarFile:
    if shutil.which("dpkg-deb"):  # Ubuntu compresses with zstd, which tarfile reads only from Python 3.14
        data = subprocess.run(["dpkg-deb", "--fsys-tarfile", pack], capture_output=True, check=True).stdout
        return tarfile.open(fileobj=io.BytesIO(data))
    # An ar archive: 8 bytes, then members of even length, each behind a 60-byte header with its size at 48.
    with pack.open("rb") as file:
        file.seek(8)
        while header := file.read(60):
            size = int(header[48:58])
            data = file.read(size + size % 2)[:size]
            if header.startswith(b"data.tar"):
                return tarfile.open(fileobj=io.BytesIO(data))
    raise CribmtError(f"{pack} is not a Debian package")


def _paragraphs(page: bytes) -> Iterator[tuple[str, str]]:
    for element in _PARAGRAPHS(etree.fromstring(page, etree.HTMLParser(encoding="utf-8"))):
        if element.tag in _TEXT_TAGS:
            yield element.get("id"), " ".join(_shown(element).translate(_INVISIBLE).split())


def _shown(element: etree._Element) -> str:
    """The text that a reader sees. Of alternatives, such as a key for each platform, that is the default."""
    if element.get("class") == "switchinline" and len(element):
        defaults = [branch for branch in element if branch.get("id", "").startswith("default")]
        return _shown((defaults or element)[0])
    if element.tag == "br":
        return " "
    own = element.text or "" if isinstance(element.tag, str) else ""
    return own + "".join(_shown(child) + (child.tail or "") for child in element)


def _read_pack(pack: Path) -> dict[Place, list[str]]:
    found = defaultdict(list)
    with _package_files(pack) as tar:
        for member in tar:
            if (page := _PAGE.search(member.name)) and member.isfile() and (file := tar.extractfile(member)):
                for key, text in _paragraphs(file.read()):
                    found[page[1], key].append(text)
    return found


def build_help_table(*, packs: dict[str, Path], max_words: int | None, table: Path) -> None:
    """Align the help packs by paragraph, into a table with one row per distinct English segment."""
    original = next(language for language in packs if base_language(language) == "en")
    english = _read_pack(packs[original])
    others = {language: _read_pack(pack) for language, pack in packs.items() if language != original}
    rows: dict[str, dict[str, str]] = {}
    for place, texts in sorted(english.items()):
        for language, paragraphs in others.items():
            translations = paragraphs.get(place, [])
            # An id that a page repeats can be paired only if both languages repeat it equally often.
            if len(translations) == len(texts):
                for text, translation in zip(texts, translations, strict=True):
                    # Untranslated paragraphs stay in English.
                    if translation not in ("", text) and re.search("[A-Za-z]", text):
                        rows.setdefault(text, {original: text}).setdefault(language, translation)
    kept = [row for text, row in rows.items() if max_words is None or len(text.split()) <= max_words]
    lines = ("\t".join(row.get(language, "") for language in packs) for row in kept)
    write_lines(table, ["\t".join(packs), *lines])
    logger.info(f"LibreOffice's help (MPL-2.0, by its contributors and translators): {len(kept):,} segments")
