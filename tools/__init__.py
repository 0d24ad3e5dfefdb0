"""The tools that generate and check the project's code."""
