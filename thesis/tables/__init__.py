"""The reader of users' files."""
