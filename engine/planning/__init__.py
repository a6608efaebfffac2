"""From words to a scene, and from a scene to a plan. Nothing here imports torch."""
