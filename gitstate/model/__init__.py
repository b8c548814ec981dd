"""What a project holds, and what saving, merging and comparing mean. No I/O. Start with `state`."""
