"""The CI system: what it says about the job, what a job may trust, and publishing on GitHub."""
