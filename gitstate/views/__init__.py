"""Data in, text out: briefings, replies, the report and exports."""
