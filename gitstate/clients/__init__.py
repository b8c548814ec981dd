"""Installing into Claude Desktop and Claude Code, and checking the result."""
