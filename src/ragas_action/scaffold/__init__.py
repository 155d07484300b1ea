"""What `init` writes: a config and a workflow that fit the dataset and the project."""
