"""What a path says about the job that wrote it. No I/O."""
