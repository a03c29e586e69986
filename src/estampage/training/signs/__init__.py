"""Training the sign encoder and the sign detector."""
