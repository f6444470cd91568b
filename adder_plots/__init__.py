"""Views of spectrograms and the figures drawn from them. Normalising and resampling live here alone."""
