"""What each instruction does, by the unit that runs it."""
