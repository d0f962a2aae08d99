import sys

from claude_codex.core.cli.main import main

sys.exit(main())
