"""Every learnt part of the starter, as training and rendering both use it."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from engine.models import minilm
from engine.models.attention import places_in
from engine.models.beat import Beat
from engine.models.dit import Attend, Conditioning, DiT, DiTConfig, fourier_features
from engine.models.dynamics import Dynamics
from engine.models.harmonics import Harmonics
from engine.models.hint_rows import BEAT, CONTOUR, OVERALL, PITCH, open_rows
from engine.models.mel import FRAME_RATE
from engine.models.mel_codec import MelCodec
from engine.models.mel_detail import MelDetail
from engine.models.melody import Melody
from engine.models.phrasing import Phrasing
from engine.models.refiner import Refiner
from engine.models.traits import Traits
from engine.style.adapter import PromptAdapter

LONGEST_CLIP = 10 * FRAME_RATE
DURATION_SCALE = 40.0  # seconds; puts the fastest Fourier feature near one cycle a second
AGES = (1, 2, 4, 8, 16, 32, 64)  # latent frames over which a start is forgotten
# Small parts around the DiT and the codec, which change nothing until trained. A saved starter may lack the later groups.
AIDS = (("age.", "refiner.", "detail."), ("beat.", "traits."), ("melody.", "harmonics."), ("phrasing.", "dynamics."))

STARTER_SIZE = DiTConfig(
    channels=128,
    width=256,
    depth=6,
    heads=4,
    hidden=640,
    text_width=minilm.WIDTH,
    memory_tokens=0,
    rotary_width=32,
    rotary_base=300.0,
    fourier_features=64,
    highest_frequency=50.0,
)


class StarterNetwork(nn.Module):
    text_tokens: int | None = None

    def __init__(self, config: DiTConfig) -> None:
        super().__init__()
        self.codec = MelCodec(config.channels)
        self.dit = DiT(config)
        self.duration = nn.Linear(config.fourier_features, config.text_width)
        self.adapter = PromptAdapter(config.text_width, config.width)
        self.age = nn.Linear(len(AGES), config.width, bias=False)
        nn.init.zeros_(self.age.weight)
        convolution_width = config.width * 3 // 32
        self.refiner = Refiner(config.width, convolution_width)
        self.detail = MelDetail(config.channels, convolution_width)
        self.beat = Beat(config.text_width, config.width)
        self.traits = Traits(config.text_width, config.width)
        self.melody = Melody(config.text_width, config.width)
        self.harmonics = Harmonics(config.width)
        self.phrasing = Phrasing(config.text_width, config.width)
        self.dynamics = Dynamics(config.width)

    def duration_tokens(self, seconds: Tensor) -> Tensor:
        return self.duration(fourier_features(seconds / DURATION_SCALE, self.dit.config)).float()

    def velocity(self, x: Tensor, sigma: Tensor, given: Conditioning, attend_self: Attend, attend_text: Attend) -> Tensor:
        """Noise minus data. The answer for Gaussian latents is built in, so a small DiT learns only what departs from it."""
        level = sigma.expand(len(given.settings))[given.setting_of_row[given.frame_rows], None]
        deviation = self.codec.latent_deviations
        spread = torch.hypot((1 - level) * deviation, level)
        gaussian = (level - (1 - level) * deviation**2) / spread**2 * x
        # Rotary positions are relative, so in pure noise a frame could not otherwise tell that its sound has just begun.
        ages = places_in(given.runs).to(x)[:, None] / x.new_tensor(AGES)
        embedded = self.dit.project_in(x / spread).float() + self.age(ages.neg().exp())
        hints = open_rows(len(x)).to(x) if given.hints is None else given.hints
        beats, pitches, contours = hints[:, BEAT].nan_to_num(), hints[:, PITCH], hints[:, CONTOUR]
        embedded = (
            embedded + self.beat(beats) + self.harmonics(pitches) + self.dynamics(contours) + self.traits(hints[:, OVERALL])
        )
        states = self.dit.transform(embedded, sigma, given, attend_self, attend_text)
        learnt = self.dit.project_out(states).float() + self.codec.project(self.beat.pulses(beats, states)) / deviation
        # These shift the Gaussian's mean, which counts for less as the noise falls.
        shift = self.codec.project(self.harmonics.ripples(pitches, states) + self.dynamics.swings(contours, states))
        velocity = gaussian + deviation / spread * learnt - level / spread**2 * shift
        return velocity + deviation / spread * self.refiner(self.codec, x, velocity, level, states, given.runs)

    def expand(self, latents: Tensor, generator: torch.Generator) -> Tensor:
        """Latents to band power."""
        return self.detail.expand(self.codec, latents, generator)
