"""`fogwatch notify`: messages to people. It loads no numpy, which would double its memory."""
