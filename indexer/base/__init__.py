"""What everything rests on: errors, limits, times, arrays, threads and compiled kernels."""
