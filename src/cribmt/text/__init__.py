"""Words, subwords, language identification and the cleaning that rests on them."""
