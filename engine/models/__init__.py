"""The denoiser, and what each model supplies around it."""
