"""Placing each event's clip, with its gain, pan and fades. No model is needed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from engine.audio.edges import ramp
from engine.audio.limiter import limiting_gain
from engine.looping import Seam
from engine.plan import Plan
from engine.scene import Event, lane_of
from engine.source import Source

LAST_RELEASE = 0.02  # seconds, for a tail that the end of the file cuts off


class Mixer(Mapping[str, np.ndarray]):
    """The lanes by name. They share the limiter's gain, so they sum to the mix."""

    def __init__(self, plan: Plan, sources: Sequence[Source], rate: int, loop: bool) -> None:
        self._rate, self._loop, self._length = rate, loop, round(plan.duration * rate)
        self._seam = Seam(plan) if loop else None
        self._lanes: dict[str, list[tuple[Event, np.ndarray]]] = {}
        names: dict[str, str] = {}
        mute, solo = ({lane_of(text) for text in texts} for texts in (plan.scene.mute, plan.scene.solo))
        solo &= {lane_of(sound.text) for sound in plan.sounds}
        for sound, source in zip(plan.sounds, sources, strict=True):
            lane = lane_of(sound.text)
            clips = self._lanes.setdefault(names.setdefault(lane, sound.text), [])
            if lane in solo if solo else lane not in mute:
                clips.append((sound, source.values))

    def __iter__(self) -> Iterator[str]:
        return iter(self._lanes)

    def __len__(self) -> int:
        return len(self._lanes)

    def __contains__(self, name: object) -> bool:  # or asking would mix the lane
        return name in self._lanes

    def __getitem__(self, name: str) -> np.ndarray:
        return self._sum([name]) * self._limiting

    def mix(self) -> np.ndarray:
        audio = self._sum(list(self))
        audio *= limiting_gain(audio, self._rate, self._loop)
        return audio

    @cached_property
    def _limiting(self) -> np.ndarray:
        return limiting_gain(self._sum(list(self)), self._rate, self._loop)

    def _sum(self, lanes: Sequence[str]) -> np.ndarray:
        audio = np.zeros((2, self._length), np.float32)
        for sound, clip in (placed for lane in lanes for placed in self._lanes[lane]):
            start, shaped = round(sound.start * self._rate), self._shaped(sound, clip)
            while shaped.size:
                room = self._length - start
                audio[:, start : start + shaped.shape[1]] += shaped[:, :room]
                start, shaped = 0, shaped[:, room if self._loop else shaped.shape[1] :]  # in a loop, a tail rings into the start
        if not self._loop:
            _fade_out(audio, self._length, min(round(LAST_RELEASE * self._rate), self._length // 4))
        return audio

    def _shaped(self, sound: Event, clip: np.ndarray) -> np.ndarray:
        angle = (sound.pan + 1) * np.pi / 4  # constant power, at unity in the centre
        shaped = clip * np.array([[np.cos(angle)], [np.sin(angle)]], np.float32) * np.float32(2**0.5 * 10 ** (sound.gain / 20))
        start, length = round(sound.start * self._rate), round((sound.end - sound.start) * self._rate)
        _fade_in(shaped, min(round(sound.fade_in * self._rate), length))
        if sound.fade_out:
            _fade_out(shaped, length, min(round(sound.fade_out * self._rate), length))
        if self._seam and (self._seam.enters(sound) or self._seam.leaves(sound)):
            shaped *= self._seam.gains(range(start, start + shaped.shape[1]), [sound], [sound], self._rate)
        return shaped


def _fade_in(audio: np.ndarray, length: int) -> None:
    audio[:, :length] *= ramp(length)[: audio.shape[1]] ** 2


def _fade_out(audio: np.ndarray, end: int, length: int) -> None:
    fading = audio[:, end - length : end]
    fading *= ramp(length)[::-1][: fading.shape[1]] ** 2
    audio[:, end:] = 0
