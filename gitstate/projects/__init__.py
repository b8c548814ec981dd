"""What can be done with projects. A function that reads takes a `Vault`, and one that writes a `Transaction`."""
