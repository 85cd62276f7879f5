"""What a launch leaves behind: its events, and the log of its writes."""
