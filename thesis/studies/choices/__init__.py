"""Is a failure the thesis's, or ours? The choices that the slides leave open, varied one at a time."""
