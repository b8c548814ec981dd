"""One store on this machine: its git repository, its working files, and the catalog derived from both."""
