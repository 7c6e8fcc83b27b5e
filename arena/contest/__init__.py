"""Accounts, submissions, the ladder and rounds. docs/contest.md is the organiser's guide.

`client`, `packing` and `messages` are all of `arena submit`, and need nothing POSIX.
"""
