"""`cueline train`: the optimiser's loop, with checkpoints that it resumes from."""

from __future__ import annotations

import copy
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

import torch
from torch import Tensor
from tqdm import tqdm

from engine.files import replacing
from engine.models.minilm import MiniLM
from engine.models.precision import computing_in, fast_dtype
from engine.models.starter_files import StarterCard, load_starter, load_weights, save_starter
from engine.models.starter_network import AIDS, STARTER_SIZE, StarterNetwork
from engine.training import wordings
from engine.training.corpus import Recording, load_recordings
from engine.training.examples import Examples
from engine.training.manifest import for_training, read_manifest
from engine.training.muon import Muon
from engine.training.starter_loss import losses

LEARNING_RATES = (2.5e-3, 8e-4, *(8e-3, 5e-3) * len(AIDS))  # Muon and AdamW, then the same for each group of aids
CONTINUING = 0.6  # of those rates, for a model that has been through a run already
WARM_UP = 60  # steps
COOLING = 0.75  # the last share of the run, over which the learning rate falls
LARGEST_GRADIENT = 0.5
AVERAGING = 0.99
SAVE_EVERY = 50  # steps
REMEMBERED_TEXTS = 50_000
CODEC_FRAMES = 100_000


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
    recordings = load_recordings(for_training(read_manifest(corpus), licences))
    draw = Random(0)
    examples = Examples(recordings, draw)
    checkpoint = out / "checkpoint.pt"
    network, card = _starting_point(out if checkpoint.exists() else start_from, examples, recordings)
    average = copy.deepcopy(network.to(device))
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
    for step in progress:
        draw.seed(card.steps)  # a resumed run sees the batches that an unbroken one would
        with computing_in(dtype, device):
            flow, helping = losses(network, encode_text, examples.batch(batch_frames), list(card.sounds), draw)
        network.zero_grad()
        (flow + helping).backward()
        norm = torch.nn.utils.clip_grad_norm_(network.parameters(), LARGEST_GRADIENT, error_if_nonfinite=True)
        for optimiser, rate in zip(optimisers, LEARNING_RATES, strict=True):
            optimiser.param_groups[0]["lr"] = rate * peak * min((step + 1) / WARM_UP, 1, (1 - step / steps) / COOLING)
            optimiser.step()
        card.steps += 1
        for mean, latest in zip(average.parameters(), network.parameters(), strict=True):
            mean.data.lerp_(latest.data, max(1 - AVERAGING, 1 / card.steps))
        recent.append(flow.item())
        progress.set_postfix(
            loss=f"{sum(recent) / len(recent):.4f}", gradient=f"{norm:.2f}", helping=f"{helping.item():.3f}", refresh=False
        )
        if (step + 1) % SAVE_EVERY == 0 or step + 1 == steps:
            save_starter(out, average, card)
            with replacing(checkpoint) as draft:
                states = [optimiser.state_dict() for optimiser in optimisers]
                torch.save({"step": step + 1, "network": network.state_dict(), "optimisers": states}, draft)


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


def _remembering(encoder: MiniLM) -> Callable[[Sequence[str]], list[Tensor]]:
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
