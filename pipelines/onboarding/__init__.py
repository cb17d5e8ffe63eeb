"""What `init` and `check` tell a new user about a shop's files."""
