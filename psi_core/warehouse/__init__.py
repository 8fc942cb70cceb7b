"""Sources, and the one SQL generator that counts rows in them."""
