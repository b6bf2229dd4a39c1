"""The bag kernels on real data."""
