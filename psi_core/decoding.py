"""Which encoding some bytes of text are in."""

import math

from charset_normalizer import from_bytes


def encoding_of(data: bytes, *others: str) -> str:
    """UTF-8, UTF-16, GB18030 or one of the others. Of those that fit, UTF-8 comes first, however odd its letters."""
    candidates = ["utf_8", "utf_16", "gb18030", *others]
    # The language must not count: English values would outweigh a few Chinese names.
    fitting = from_bytes(data, cp_isolation=candidates, threshold=math.inf, language_threshold=math.inf)
    names = [match.encoding for match in fitting]
    return "utf_8" if not names or ("utf_8" in names and b"\0" not in data) else names[0]
