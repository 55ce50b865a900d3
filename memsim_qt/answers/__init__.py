"""Answers that take a search or a window of their own. `worker` and `jobs` run in another process, without Qt."""
