"""A staged kernel as plain data. Nothing here needs NumPy, so the staging process starts quickly."""
