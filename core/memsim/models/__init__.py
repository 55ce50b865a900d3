"""Models as layers of tensors, their quants, and the catalogue."""
