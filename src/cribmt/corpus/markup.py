"""What counts as a placeholder: printf, braces, shell-style variables, tags and entities."""

import re
from itertools import count

_PRINTF = r"%[-+#0']*+(?:\d+|\*)?(?:\.(?:\d+|\*))?(?:<PRI\w+>|(?:hh|ll|[hlLqjzZt](?=[diouxXfeEgGcsn]))?[A-Za-z@])"
UNNUMBERED = re.compile(rf"{_PRINTF}|\{{(?:![rsa])?(?::[^{{}}]*)?\}}")
TAG = re.compile(
    r"<(/?)([A-Za-z][\w:.-]*|\d+)"
    r"""(?:\s+[\w:.@-]+\s*=\s*(?:"[^"<]*"|'[^'<]*'|[^\s"'<>]+)(?:\s+[a-z]+\b(?!\s*=))*)*\s*(/?)>"""
)
PLACEHOLDER = re.compile(
    "|".join(
        (
            r"%%|%[A-Z][A-Z\d_]{2,}%?",  # %PRODUCTNAME, %PATH%
            r"%#@\w+@|" + _PRINTF.replace("%", r"%(?:\d+\$|\([\w .-]+\)|<\w+>)", 1).replace(r"\*", r"\*(?:\d+\$)?"),
            _PRINTF,
            r"%[1-9](?!\d)",
            r"\{\{[^{}\n]{0,100}\}\}",
            r"[%$#]?\{[\w.\[\]$-]*(?:[!:,=?][^{}\n]{0,50})?\}",
            r"\$\([\w.]+\)|\$[A-Za-z_][A-Za-z\d_]*\$?|\$[1-9](?![.,]?\d)",
            TAG.pattern,
            r"&(?:[A-Za-z]\w{1,30}|#\d+|#x[\dA-Fa-f]+);",
            "[\ufdd1-\ufde0]",  # text that looks like a slot
        )
    )
)
ICU_CHOICE = re.compile(r"\{\s*\w+\s*,\s*(?:plural|select|selectordinal|choice)\s*,")


def placeholders(text: str) -> list[str]:
    return [match[0] for match in PLACEHOLDER.finditer(text)]


def same_placeholders(source: str, translation: str) -> bool:
    """Whether a program could fill in both alike. `%2$d of %1$s` is as good as `%s has %d`."""

    def arguments(text: str) -> tuple[list[str], list[str]]:
        ordered, others, places = [], [], count(1)
        for found in placeholders(text):
            if numbered := re.fullmatch(r"%(\d+)\$(.+)", found):
                ordered.append((int(numbered[1]), f"%{numbered[2]}"))
            elif UNNUMBERED.fullmatch(found):
                ordered.append((next(places), found))
            else:
                others.append(found)
        return [found for _, found in sorted({*ordered})], sorted(others)

    return arguments(source) == arguments(translation)
