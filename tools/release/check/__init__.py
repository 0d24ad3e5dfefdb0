"""Checks build/release as its users would meet it, on each platform."""
