"""Vector functions, SIMD and SIMT, run as NumPy batches wherever that gives what stepping would."""
