"""Makes a release, and checks it. See docs/releasing.md."""
