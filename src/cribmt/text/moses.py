"""sacremoses's words, found faster: each of its rules runs only on a segment that has the sign it looks for."""

import re

from sacremoses import MosesTokenizer

_RARE = re.compile(r"[\x00-\x1f]|\.\.|DOTMULTI")


class Moses(MosesTokenizer):  # type: ignore[misc]
    def __init__(self, language: str) -> None:
        super().__init__(language)
        self._lower, self._letters = frozenset(self.IsLower), frozenset(self.IsAlpha)
        apostrophes = {
            "en": self.ENGLISH_SPECIFIC_APOSTROPHE,
            **dict.fromkeys(("fr", "it"), self.FR_IT_SPECIFIC_APOSTROPHE),
        }
        self._apostrophes = apostrophes.get(language, [self.NON_SPECIFIC_APOSTROPHE])

    # sacremoses builds these two sets anew at each call.
    def islower(self, text: str) -> bool:
        return self._lower.issuperset(text)

    def isanyalpha(self, text: str) -> bool:
        return not self._letters.isdisjoint(text)

    def words(self, segment: str) -> list[str]:
        text = " ".join(segment.split())
        if _RARE.search(text) or text.count(",") != text.count(", "):
            return self.tokenize(segment, escape=False)
        text = " ".join(self.PAD_NOT_ISALNUM[0].split(text)).replace(",", " ,")
        if "'" in text:
            if text.endswith(".'"):
                return self.tokenize(segment, escape=False)
            for pattern, replacement in self._apostrophes:
                text = pattern.sub(replacement, text)
        words = text.split()
        if ". " in text:
            return self.handles_nonbreaking_prefixes(text).split()
        if text.endswith("."):
            words[-1:] = self.handles_nonbreaking_prefixes(words[-1]).split()
        return words
