"""The HTTP service and its page. It needs the extra `web`, and has no public names: its routes are those."""
