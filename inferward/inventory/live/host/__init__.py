"""`host://`: the servers that run on this machine outside containers, as /proc shows them."""
