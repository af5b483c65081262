"""What the files of a data set hold: records, examples, tables and images."""
