"""Plugin discovery and hook calls."""
