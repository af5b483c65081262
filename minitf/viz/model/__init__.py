"""What to show: the ops of a record, named, numbered and folded."""
