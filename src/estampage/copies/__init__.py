"""Hand copies 摹本: from a picture and its outlines to layers of smooth lines."""
