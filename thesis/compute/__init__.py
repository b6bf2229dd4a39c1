"""What the compiled code shares: the compile decorator, vector instructions, random numbers and nearest neighbours."""
