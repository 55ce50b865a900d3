"""The terms that add up to each figure of a load. Nothing here runs, or is imported, until they are asked for."""
