"""Arrays, hashes, threads and the compiled kernels."""
