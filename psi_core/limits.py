"""The stated limits. Input past one is refused before any work starts."""

MAX_FACTORS = 5_000
MAX_BINS = 200
MAX_CATEGORIES = 50
MAX_SEGMENT_COLUMNS = 5
# Values of one segment column that keep their name in a period; the rest are pooled.
MAX_SEGMENTS = 50
MAX_BASELINE_SEGMENTS = 40
MAX_PERIODS = 3_700
MAX_WINDOW = 366
# Names are part of the history's key, whose size MySQL limits.
MAX_NAME_LENGTH = 128
# Above this many baseline rows, edges come from a sample. Counts never do.
SAMPLE_ROWS = 200_000
# A raw value that fewer rows share could identify a person, so messages do not name it.
MIN_NAMED_ROWS = 10
# A recount that finds less than this share of the stored rows, or of the labels, has met a purge and not a repair.
KEPT_SHARE = 0.8
# Longer lists are cut, to stay under the databases' limits on parameters.
MAX_NAMES_IN_SQL = 500
