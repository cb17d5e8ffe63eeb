"""The reader over HTTP, kept on the newest publish."""
