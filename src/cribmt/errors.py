"""The errors that users see."""

import errno

STOPPED = "stopped after update"  # the workflow looks for it in a log
_DISK = "the disk is full, or over its quota. Free some space and run again. Finished steps and checkpoints are kept."
_MEMORY = (
    "out of memory. In training, halve training.batch_tokens and double training.accumulate; in translation, lower "
    "decoding.batch_tokens. Otherwise run with fewer --cores, more shards or more memory."
)


class CribmtError(Exception):
    """A problem that the user can mend. The command prints its message without a traceback."""


def advice(error: BaseException | None) -> str | None:
    """What to do, if the error comes from a lack of disk space or memory. torch and NumPy tell only in words."""
    while error and not isinstance(error, CribmtError):
        number, text = getattr(error, "errno", None), str(error) * isinstance(error, RuntimeError | OSError)
        if number in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) or " requested and " in text:
            return _DISK
        starved = ("out of memory", "can't allocate memory", "bad_alloc")
        if isinstance(error, MemoryError) or number == errno.ENOMEM or any(words in text for words in starved):
            return _MEMORY
        error = error.__context__
    return None
