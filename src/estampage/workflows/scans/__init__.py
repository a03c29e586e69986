"""Adding, listing, correcting and checking scans."""
