"""What W&B and MLflow keep on disk. Neither library is needed to read it."""
