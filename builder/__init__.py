"""Deduplicated, split, versioned HDF5 datasets."""
