"""Training the starter from a folder of labelled recordings."""
