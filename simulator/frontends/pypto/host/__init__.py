"""PyPTO on the host."""
