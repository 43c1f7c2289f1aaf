"""Making models from records and their texts. Training uses the generator, which knows nothing of it."""
