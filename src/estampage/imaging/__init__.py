"""From a file to a picture to outlines; drawing; simulated rubbings."""
