"""Erasing a text or a project from all of history on this machine. `sync.purging` takes that to the remote."""
