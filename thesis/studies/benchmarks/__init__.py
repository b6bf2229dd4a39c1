"""The studies of our additions: the selector, the constructor, their peers, and their speed and memory."""
