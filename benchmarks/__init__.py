"""Our figures beside each baseline's, measured in one run on simulated data."""
