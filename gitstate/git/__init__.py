"""A git repository on disk: objects, trees, refs, the index and packs. Ids are hexadecimal strings.

dulwich is imported only where it is called: the import costs more than a whole load.
"""
