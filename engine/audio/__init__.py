"""Reading, shaping, writing and drawing waveforms."""
