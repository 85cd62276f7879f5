"""The `Matmul` library. It keeps its books on the scalar unit, and issues basic instructions."""
