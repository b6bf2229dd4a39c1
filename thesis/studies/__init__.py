"""`reproduction/` tests the thesis, `benchmarks/` measures our additions, and `catalogue` lists all their studies."""
