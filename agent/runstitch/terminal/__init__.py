"""Answers for a terminal: tables and charts that fit it, and plain text in a pipe."""
