"""Helpers for the tests of the dverg command."""
