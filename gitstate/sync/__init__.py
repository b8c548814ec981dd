"""Other machines: fetching, merging, pushing, and erasing history everywhere."""
