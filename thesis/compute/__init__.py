"""What the compiled code shares.

jit, processor                the one way to compile a function, its cache, and the processor that it is for
simd, simd_llvm, simd_numpy   vector instructions, compiled and in plain NumPy
random, exponential           random numbers, and an exponential with the same bits on every CPU
argmax, peaks                 the best of many scores, if they are all new, and if few have changed
neighbours, votes             nearest neighbours, and their votes
gaussian                      the Gaussian kernel between instances, pooled by bag
scaling                       standardised columns
"""
