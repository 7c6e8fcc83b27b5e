"""Durak Arena: tournaments for bots that play transfer Durak."""

__version__ = "1.0.0"
