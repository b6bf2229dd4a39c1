"""FUSE's tree on any reward: `hooks` runs the published steps, `consistent` is our variant, and `api` offers both."""
