"""The store on this machine: the write transaction, working files, backups and the catalog."""
