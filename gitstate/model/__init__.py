"""States, saves, names, merging and redaction. Pure: nothing here touches a file."""
