"""The working files: reading them, checking a commit out, and finishing a checkout that a crash interrupted."""
