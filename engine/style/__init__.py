"""Steering a sound with a recording."""
