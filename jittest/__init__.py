"""Evidence about a change: a test that passes on base and fails on head."""

__version__ = "0.5.0"
