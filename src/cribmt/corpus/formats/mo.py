"""gettext's compiled catalogues: two tables of strings.

Babel's reader fails on the loose dates in many real headers, and the standard library's drops each msgid_plural.
"""

import struct
from collections.abc import Iterator, Sequence
from pathlib import Path

from babel.messages import Message

from cribmt.corpus.formats.po import Messages, catalogue_segments
from cribmt.corpus.lines import read_blocks
from cribmt.corpus.segments import Segment, require_short
from cribmt.errors import CribmtError

_BYTE_ORDERS = {b"\xde\x12\x04\x95": "<", b"\x95\x04\x12\xde": ">"}


def _entries(content: bytes) -> Iterator[tuple[bytes, bytes]]:
    order = _BYTE_ORDERS[content[:4]]
    count, *tables = struct.unpack_from(f"{order}3I", content, 8)

    def string(table: int, number: int) -> bytes:
        size, start = struct.unpack_from(f"{order}2I", content, table + 8 * number)
        return struct.unpack_from(f"{size}s", content, start)[0]

    return ((string(tables[0], number), string(tables[1], number)) for number in range(count))


def read_mo(path: Path, languages: Sequence[str]) -> Iterator[Segment]:
    messages = Messages()
    try:
        for number, (key, value) in enumerate(_entries(b"".join(read_blocks(path)))):  # the header sorts first
            context, marked, source = key.decode(messages.charset).rpartition("\x04")
            sides = [source, value.decode(messages.charset if key else "latin-1")]
            require_short(max(map(len, sides)), path, number, "entry")
            msgid, msgstr = (tuple(side.split("\0")) if "\0" in source else side for side in sides)
            messages[msgid] = Message(msgid, msgstr, context=context if marked else None)
    except (UnicodeDecodeError, struct.error, LookupError):
        raise CribmtError(f"{path} is not a whole MO file, or not in its declared charset") from None
    return catalogue_segments(path, messages, languages)
