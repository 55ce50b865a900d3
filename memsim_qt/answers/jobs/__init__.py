"""What the worker runs, and the plain figures that it sends back. Nothing here imports Qt."""
