"""Draws the manual's picture of a take against its asked times. Run from the root as `python -m scripts.timing_picture`."""

from pathlib import Path

from engine import Scene
from engine.audio.picture import save_picture
from engine.render import Engine

SCENE = "a rooster crowing at 0.5s-2.5s, knocking on a door at 3.5s-5s, a dog barking at 6s-8.5s, crickets chirping at 5s-10s"


def main() -> None:
    save_picture(Engine("starter").render(Scene.parse(SCENE), seed=1), Path("assets/pictures/timing.png"))


if __name__ == "__main__":
    main()
