"""Models that label every step of a sequence, such as each word of a sentence."""
