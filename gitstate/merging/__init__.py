"""Merging the commits of two machines. The merge of one project's states is `model.merge`."""
