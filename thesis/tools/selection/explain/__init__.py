"""What `FuseSelector.explain` adds to a fit: half-samples, stand-ins, and interactions."""
