"""Files that come from users and go to them."""
