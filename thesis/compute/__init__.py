"""What the compiled code shares.

jit                           the one way to compile a function, and its cache
simd, simd_llvm, simd_numpy   vector instructions, compiled and in plain NumPy
random, argmax, exponential   random numbers, the best of many scores, and a fast exponential
neighbours, votes             nearest neighbours, and their votes
scaling                       standardised columns
"""
