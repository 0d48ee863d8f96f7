"""Rules to words, and words to rules."""
