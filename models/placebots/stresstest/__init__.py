"""Tests someone's program against proved answers, and shrinks the input on which it fails."""
