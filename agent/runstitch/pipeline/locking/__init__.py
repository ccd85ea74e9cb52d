"""One writer for each output folder, across login nodes."""
