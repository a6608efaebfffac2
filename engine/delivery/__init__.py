"""From a take to the files that are handed over. Nothing here imports torch."""

from engine.delivery.one_shots import save_one_shots
from engine.delivery.options import Delivery
from engine.delivery.sound import save_sound
from engine.delivery.stems import save_stems
from engine.delivery.video import Video, read_video, save_video

__all__ = ["Delivery", "Video", "read_video", "save_one_shots", "save_sound", "save_stems", "save_video"]
