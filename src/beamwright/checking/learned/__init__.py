"""The checker that is learned from a model's training pairs."""
