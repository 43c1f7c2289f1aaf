"""Beamwright turns records into sentences that state exactly their facts."""
