# Finds nvcc and chooses the GPU architectures.
