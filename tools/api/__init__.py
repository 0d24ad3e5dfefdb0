"""The public API, as a snapshot with a line for each fact."""
