"""The thesis's tree search as a proposer, with a smooth reward, a look-ahead and polishing. Start at `rounds`."""
