"""What a first reading can skip: dtypes, shapes, nests and the wording of errors."""
