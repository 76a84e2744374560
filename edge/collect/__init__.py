"""`fogwatch collect`: fetches reports and guidance from the internet, so that the service need not."""
