"""The public API, as lists of lines that may only grow."""
