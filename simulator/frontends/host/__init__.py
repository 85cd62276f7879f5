"""What a host script sees: the vendor's import names, and launches on the simulator."""
