"""Small helpers that know nothing of evaluation, such as digests, retries, YAML and HTTP sessions."""
