"""Rules for plain text: wording, times, search terms, similar names, addresses and secrets. No I/O."""
