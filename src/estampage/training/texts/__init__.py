"""Training the models of texts: the language model, the order network and the join evidence."""
