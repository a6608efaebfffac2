"""Cueline's page: a timeline editor in the browser, and the server behind it."""

from webui.server import launch

__all__ = ["launch"]
