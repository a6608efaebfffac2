"""Starts the page, locally and on Hugging Face Spaces."""

from webui import launch

if __name__ == "__main__":
    launch()
