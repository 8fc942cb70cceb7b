"""Days, months, quarters and ranges as sums of stored counts."""
