"""Makes the page's example references with the starter. Run from the root as `python -m scripts.example_references`."""

from pathlib import Path

from engine import Scene
from engine.render import Engine

FOLDER = Path("assets/references")
SOUNDS = {
    "dog": "a dog barking",
    "rooster": "a rooster crowing",
    "engine": "a diesel engine running",
    "rain": "heavy rain falling",
}


def main() -> None:
    engine = Engine("starter")
    for name, caption in SOUNDS.items():
        engine.render(Scene(caption=caption, duration=2.5), seed=1).save(FOLDER / f"{name}.flac")


if __name__ == "__main__":
    main()
