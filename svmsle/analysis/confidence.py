"""The level of every interval. The reports call them 95% intervals."""

CONFIDENCE = 0.95
