"""The classes of a new workspace, in hotkey order."""

DEFAULT_CLASSES = {
    "oscillating_tile": "A strong, wandering bump some subbands wide, on and off. One HBA station.",
    "electric_fence": "Regular broadband ticks, strongest at low frequency. One LBA station.",
    "data_loss": "Missing or lowered times, subbands or specks. At its faintest, one subband.",
    "lightning": "Irregular broadband flashes, one step long, at many stations at once.",
    "strong_radio_emitter": "Curved fringes as a bright source crosses the sidelobes.",
    "solar_storm": "Bright broadband bursts that drift down in frequency, at every station.",
    "scintillation": "Mottled ripples, correlated over frequency.",
    "high_noise_elements": "Raised or jumping power in one polarisation of one station.",
    "unknown": "Clearly not normal, and like no other class.",
}
