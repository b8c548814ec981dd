"""Other machines: fetching, pushing, and taking a purge to the remote."""
