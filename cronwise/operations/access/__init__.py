"""Tokens, and what a token of one group may see."""
