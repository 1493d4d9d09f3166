"""The defaults of open extraction, which the command line reads without importing the rest."""

PIPELINE = "en_core_web_sm"
MIN_PROBABILITY = 0.5
