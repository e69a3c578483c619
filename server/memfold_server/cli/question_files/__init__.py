"""Reads the files of `memfold eval`: its own format, and the published LoCoMo and LongMemEval files."""
