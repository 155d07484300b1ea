"""Publishing a result on GitHub."""
