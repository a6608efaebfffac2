"""`cueline train`: the optimiser's loop, with checkpoints that it resumes from."""

from __future__ import annotations

import copy
import sys
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from tqdm import tqdm

from engine.files import replacing
from engine.models.minilm import MiniLM
from engine.models.precision import computing_in, fast_dtype
from engine.models.starter_files import StarterCard, load_starter, load_weights, save_starter
from engine.models.starter_network import AIDS, STARTER_SIZE, StarterNetwork
from engine.training import wordings
from engine.training.batches import Batch, batch_of
from engine.training.corpus import Recording, load_recordings
from engine.training.examples import Examples
from engine.training.manifest import for_training, read_manifest
from engine.training.muon import Muon
from engine.training.objective import EncodeText
from engine.training.starter_loss import losses
from engine.training.workers import made_ahead

LEARNING_RATES = (2.5e-3, 8e-4, *(8e-3, 5e-3) * len(AIDS))  # Muon and AdamW, then the same for each group of aids
CONTINUING = 0.6  # of those rates, for a model that has been through a run already
WARM_UP = 60  # steps
COOLING = 0.75  # the last share of the run, over which the learning rate falls
LARGEST_GRADIENT = 0.5
AVERAGING = 0.99
REMEMBERED_TEXTS = 50_000
CODEC_FRAMES = 100_000
KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]  # cuDNN's plans anew for each shape


class Pace(NamedTuple):
    workers: int  # processes that make batches
    repeats: int  # steps that a batch serves, each with fresh noise
    save_every: int  # steps


def pace_on(device: torch.device) -> Pace:
    """A GPU takes steps faster than all the cores together can make batches."""
    if device.type != "cuda":
        return Pace(workers=0, repeats=1, save_every=50)
    return Pace(workers=max(torch.get_num_threads() - 2, 1) if sys.platform == "linux" else 0, repeats=4, save_every=1000)


def train(
    corpus: Path,
    out: Path,
    *,
    steps: int,
    batch_frames: int,
    device: torch.device,
    licences: Sequence[str] = (),
    start_from: Path | None = None,
    compiled: bool = False,
) -> None:
    """Trains until step `steps`, keeping a usable model and a checkpoint in `out`."""
    pace = pace_on(device)
    if pace.workers:
        torch.set_num_threads(1)  # the cores are the workers'
    recordings = load_recordings(for_training(read_manifest(corpus), licences), pace.workers)
    draw = Random(0)
    examples = Examples(recordings, draw)
    checkpoint = out / "checkpoint.pt"
    network, card = _starting_point(out if checkpoint.exists() else start_from, examples, recordings)
    average = copy.deepcopy(network.to(device))
    means: list[Tensor] = list(average.parameters())
    latest: list[Tensor] = list(network.parameters())
    optimisers = _optimisers(network)
    first = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device, weights_only=True)
        first = saved["step"]
        load_weights(network, saved["network"])
        for optimiser, state in zip(optimisers, saved["optimisers"], strict=False):  # it may predate some aids
            optimiser.load_state_dict(state)
    if compiled:
        for block in network.dit.layers:
            for name in ("before_self_attention", "before_cross_attention", "finish"):
                setattr(block, name, torch.compile(getattr(block, name), dynamic=False))

    dtype = fast_dtype(device)
    encode_text = _remembering(MiniLM(device, dtype))
    peak = CONTINUING if card.steps > first else 1
    recent: deque[float] = deque(maxlen=100)
    progress = tqdm(range(first, steps), "Training", initial=first, total=steps, unit="step")
    batches = _batches(examples, draw, batch_frames, range(card.steps, card.steps + steps - first), pace)
    for step, batch in zip(progress, batches, strict=True):
        is_fresh = card.steps % pace.repeats == 0
        with computing_in(dtype, device), sdpa_kernel(KERNELS):
            flow, helping = losses(network, encode_text, batch, list(card.sounds), Random(-card.steps), guessing=is_fresh)
        network.zero_grad()
        (flow + helping).backward()
        norm = torch.nn.utils.clip_grad_norm_(latest, LARGEST_GRADIENT, error_if_nonfinite=True)
        for optimiser, rate in zip(optimisers, LEARNING_RATES, strict=True):
            optimiser.param_groups[0]["lr"] = rate * peak * min((step + 1) / WARM_UP, 1, (1 - step / steps) / COOLING)
            optimiser.step()
        card.steps += 1
        with torch.no_grad():
            torch._foreach_lerp_(means, latest, max(1 - AVERAGING, 1 / card.steps))
        recent.append(flow.item())
        progress.set_postfix(
            loss=f"{sum(recent) / len(recent):.4f}", gradient=f"{norm:.2f}", helping=f"{helping.item():.3f}", refresh=False
        )
        if (step + 1) % pace.save_every == 0 or step + 1 == steps:
            save_starter(out, average, card)
            with replacing(checkpoint) as draft:
                states = [optimiser.state_dict() for optimiser in optimisers]
                torch.save({"step": step + 1, "network": network.state_dict(), "optimisers": states}, draft)


def _batches(examples: Examples, draw: Random, frames: int, steps: range, pace: Pace) -> Iterator[Batch]:
    """One for each step, seeded by its number, so that a resumed run sees what an unbroken one would."""

    def make(seed: int) -> Batch:
        draw.seed(seed)
        return batch_of(examples.batch(frames), draw)

    seeds = Counter(step - step % pace.repeats for step in steps)
    for batch, repeats in zip(made_ahead(make, list(seeds), pace.workers), seeds.values(), strict=True):
        yield from [batch] * repeats


def _starting_point(folder: Path | None, examples: Examples, recordings: list[Recording]) -> tuple[StarterNetwork, StarterCard]:
    if folder:
        network, card = load_starter(folder)
    else:
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(0)
            network = StarterNetwork(STARTER_SIZE)
        network.codec.fit(torch.cat([example.power for example in examples.batch(CODEC_FRAMES)]))
        for block in network.dit.layers:  # every block starts as the identity
            for layer in (block.self_out, block.cross_out, block.ff_out, block.embed_known[-1]):
                for parameter in layer.parameters():
                    torch.nn.init.zeros_(parameter)
        network.dit.project_out.weight.data *= 0.1
        card = StarterCard(dit=STARTER_SIZE, sounds={}, licences=[], steps=0)
    for recording in recordings:
        taught = {*card.sounds.get(recording.label, []), recording.caption, *wordings.samples(recording.label)}
        card.sounds[recording.label] = sorted(taught)
    card.licences = sorted({*card.licences, *(recording.licence for recording in recordings)})
    return network, card


def _remembering(encoder: MiniLM) -> EncodeText:
    """Most captions come up again and again, and encoding them afresh would take a tenth of each step."""
    known: dict[str, Tensor] = {}

    def encode(texts: Sequence[str]) -> list[Tensor]:
        if len(known) > REMEMBERED_TEXTS:
            known.clear()
        new = [text for text in texts if text not in known]
        known.update(zip(new, encoder(new), strict=True))
        return [known[text] for text in texts]

    return encode


def _optimisers(network: StarterNetwork) -> list[torch.optim.Optimizer]:
    """Muon for nearly every matrix. Under AdamW the layers that feed adaLN lose almost all of their units."""
    optimisers: list[torch.optim.Optimizer] = []
    for group in (None, *AIDS):
        matrices: list[Tensor] = []
        others: list[Tensor] = []
        for name, parameter in network.named_parameters():
            if group == next((aids for aids in AIDS if name.startswith(aids)), None):
                is_matrix = parameter.ndim == 2 or (group and parameter.ndim == 4)
                worth_its_cost = is_matrix and parameter.numel() > 0 and "embed_known" not in name
                (matrices if worth_its_cost else others).append(parameter)
        optimisers += [
            Muon(matrices, weight_decay=0.05),
            torch.optim.AdamW(others, betas=(0.9, 0.99), weight_decay=0.1, fused=True),
        ]
    return optimisers
