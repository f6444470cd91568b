"""The plain values that every layer shares. Only `spectrogram` imports numpy."""
