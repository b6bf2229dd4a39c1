"""The consistent search: on lattices that can be solved exactly, and against other optimisers on real tables."""
