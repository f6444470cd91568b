"""Simulated LOFAR observations with known truth, and the demo workspace made from them."""
