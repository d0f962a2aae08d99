"""Matches Claude Code's runs, transcripts and token usage to a thread's turns."""
