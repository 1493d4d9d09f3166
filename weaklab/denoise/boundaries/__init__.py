"""Which of the overlapping spans are mentions."""
