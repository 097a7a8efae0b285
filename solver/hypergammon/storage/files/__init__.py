"""Named files in a folder or under an `s3://` prefix."""
