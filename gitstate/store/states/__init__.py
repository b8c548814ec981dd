"""States as the store holds them: in git's blobs, in working files that people edit, and in backups."""
