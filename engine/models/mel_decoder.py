"""From the starter's latents to a waveform, a block at a time, by fast Griffin-Lim."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from engine.models import mel

ITERATIONS = 16
MOMENTUM = 0.95
REACH = 2  # frames on each side whose windows touch a sample
LOOK_AHEAD = 12  # frames held back, so that the end of a block is solved knowing what follows
HUSH = 0.01  # summed band power; all frames quieter than this are trusted alike


class MelDecoder:
    """Frames that touch samples already given out keep their phases, so blocks meet with no seam."""

    def __init__(self, expand: Callable[[Tensor, torch.Generator], Tensor], seeds: Sequence[int]) -> None:
        """`expand` turns latents into band power."""
        self._expand = expand
        self._generator = torch.Generator().manual_seed(int(np.random.SeedSequence(seeds).generate_state(1)[0]))
        self._settled = torch.zeros(REACH, mel.FFT // 2 + 1, dtype=torch.complex64)  # starts REACH frames before the next sample
        self._settled_trust = torch.full((REACH,), 1e-3)
        self._waiting = torch.zeros(0, mel.BANDS)

    def __call__(self, latents: Tensor, last: bool) -> np.ndarray:
        power = torch.cat([self._waiting, self._expand(latents, self._generator).cpu()])
        end = len(self._settled) + len(power) - (0 if last else LOOK_AHEAD)
        if not last and end < 3 * REACH:
            self._waiting = power
            return np.zeros((1, 0), np.float32)
        padded = torch.cat([power, power[-1:].expand(REACH, -1)])
        trust = torch.cat([self._settled_trust, 1 / (padded.sum(1) + HUSH)])
        synthesise = _synthesiser(trust)
        spectrum = self._solve(padded, synthesise)
        self._waiting = power[end + REACH - len(self._settled) :]
        self._settled, self._settled_trust = spectrum[end - REACH : end + REACH].clone(), trust[end - REACH : end + REACH]
        return synthesise(spectrum)[None, REACH * mel.HOP : end * mel.HOP].numpy()

    def _solve(self, power: Tensor, synthesise: Callable[[Tensor], Tensor]) -> Tensor:
        """A spectrum that a waveform can have and whose bands hold `power`, behind the settled frames."""
        bank = mel.filters()
        to_bands = bank / bank.sum(0)
        magnitude = _spread(power)
        phases = torch.rand(magnitude.shape, generator=self._generator) * 2 * torch.pi
        spectrum = torch.cat([self._settled, torch.polar(magnitude, phases)])
        free = spectrum[len(self._settled) :]
        previous = torch.zeros_like(free)
        for _ in range(ITERATIONS):
            consistent = mel.stft(synthesise(spectrum))[len(self._settled) :]
            ahead = consistent.sub(previous, alpha=MOMENTUM / (1 + MOMENTUM))
            previous = consistent
            found = ahead.real.square().addcmul_(ahead.imag, ahead.imag)
            # Only each band's total is imposed, so the bins within it are free to form a tone or a noise.
            gain = ((power / (found @ to_bands + 1e-16)) @ bank.T).sqrt_()
            torch.mul(ahead, gain, out=free)
        return spectrum


def _spread(power: Tensor) -> Tensor:
    """Magnitudes for every bin, sharpened by multiplicative updates until they give back the bands' power."""
    bank = mel.filters()
    bins = power @ bank.T
    for _ in range(6):
        bins *= (power / (bins @ (bank / bank.sum(0)) + 1e-16)) @ bank.T
    return bins.sqrt()


def _synthesiser(trust: Tensor) -> Callable[[Tensor], Tensor]:
    """Gives the waveform nearest to a spectrum, with each frame's errors weighted by `trust`.

    Unweighted, the errors of a loud frame spill into the quiet one before it, and soften every attack.
    """
    window = torch.hann_window(mel.FFT)
    weights = trust[:, None] * window
    total = _overlap_add(weights * window)
    return lambda spectrum: _overlap_add(torch.fft.irfft(spectrum).mul_(weights)).div_(total)


def _overlap_add(frames: Tensor) -> Tensor:
    """From the first frame's centre to the last one's."""
    hops = frames.new_zeros(len(frames) + 2 * REACH, mel.HOP)
    for shift, piece in enumerate(frames.split(mel.HOP, 1)):
        hops[shift : shift + len(frames), : piece.shape[1]] += piece
    return hops.flatten()[mel.FFT // 2 :][: (len(frames) - 1) * mel.HOP]
