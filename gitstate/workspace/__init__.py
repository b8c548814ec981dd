"""The folder in which the user works: which project it belongs to, its code, and its sessions' hand-offs."""
