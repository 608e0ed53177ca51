"""Answers out: search, graph context, ask, summaries and live runs."""
