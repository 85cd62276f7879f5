"""The instruction set: instructions and their rules, footprints, layouts, number formats and chips."""
