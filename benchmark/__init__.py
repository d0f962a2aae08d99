"""Black-box benchmarks of the product, bare Claude Code, real Codex and optional peers."""
