"""From a plan to latents: one sampler loop, with timing control, long form and reference guidance around it."""
