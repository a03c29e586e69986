"""The recipe of the network that places a piece on a plastron."""
