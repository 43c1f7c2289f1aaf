"""The checker that needs no training and no schema: an entailment model tags each word and each fact."""
