"""Remakes the entailment checker's bundled adapter: `python -m beamwright.training.entailment`."""
