"""Cases that need a whole server. run.py plays the functions that each module lists."""
