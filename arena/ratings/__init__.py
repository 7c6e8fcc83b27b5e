"""Ratings, their intervals and the sequential test: pure functions of results. See docs/ratings.md."""

from arena.ratings.crosstable import HeadToHead, crosstable
from arena.ratings.sprt import Sprt, games_needed
from arena.ratings.table import Rating, Ratings, rate
from arena.ratings.tally import Scoring, Tally

__all__ = [
    "HeadToHead",
    "Rating",
    "Ratings",
    "Scoring",
    "Sprt",
    "Tally",
    "crosstable",
    "games_needed",
    "rate",
]
