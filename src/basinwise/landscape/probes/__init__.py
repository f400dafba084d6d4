"""Which further points to evaluate: those where the analysis is least sure."""
