"""Measures weftd against its peers."""
