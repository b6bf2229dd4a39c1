"""Beyond slides 16 to 20: what the band of failure depends on."""
