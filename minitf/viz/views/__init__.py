"""What to show: each view turns a recorded program into scenes."""
