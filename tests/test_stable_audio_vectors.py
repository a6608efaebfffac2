"""Cueline against the maker's own code, on a tiny checkpoint with random weights. Every size comes from the files."""

import json
import shutil
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from engine import Engine, Scene, Settings
from engine.models.attention import Packing, Route, Router
from engine.models.context import pack_context
from engine.models.stable_audio import decoder
from engine.models.stable_audio.checkpoint import empty_network, fill
from engine.models.stable_audio.config import read_config
from engine.models.stable_audio.model import PREFIX
from engine.noise import Purpose
from engine.sampling import director
from engine.sampling.denoiser import SegmentDenoiser
from engine.sampling.passes import Clip, Part
from engine.sampling.sampler import sample
from engine.sampling.segments import Segment

TOLERANCE = 1e-4
CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def folder(shared):
    return shared / "stable-audio-3" / "tiny"


@pytest.fixture(scope="module")
def vectors(folder):
    return load_file(folder / "vectors.safetensors")


@pytest.fixture(scope="module")
def cases(folder):
    with safe_open(folder / "vectors.safetensors", "pt") as file:
        return json.loads(file.metadata()["cases"])


@pytest.fixture(scope="module")
def engine(folder):
    return Engine(folder, "cpu", exact=True)


@pytest.fixture(scope="module")
def model(engine):
    return engine.model


def error(ours, reference):
    assert ours.shape == reference.shape
    return float((torch.as_tensor(ours) - reference).abs().max() / reference.abs().max())


def decode(model, latents, latent_noise=None, token_noise=None):
    """(latent channels, frames) to (channels, samples), in one pass."""
    autoencoder = model._network.autoencoder
    coder, frames = autoencoder.config.decoder, latents.shape[1]
    if token_noise is None:
        latent_noise, token_noise = (
            torch.zeros_like(latents),
            torch.zeros(frames + -frames % coder.chunk, coder.stride, coder.width),
        )
    return autoencoder.decode(latents.T, latent_noise.T, token_noise)


def test_text_and_duration(model, vectors, cases):
    prompts, seconds = cases["cond"]["prompts"], cases["cond"]["seconds"]
    ids, mask = model.tokenise(prompts)
    assert torch.equal(F.pad(ids, (0, model.text_tokens - ids.shape[1])), vectors["cond.input_ids"])
    assert torch.equal(F.pad(mask, (0, model.text_tokens - ids.shape[1])), vectors["cond.attention_mask"])
    durations = model.duration_tokens(torch.tensor(seconds))
    assert error(durations, vectors["cond.global"]) < TOLERANCE
    context = pack_context(model.encode_prompts(prompts), durations, model.text_tokens)
    unfolded = context.tokens.repeat_interleave(context.bias.exp().round().long(), 0)
    assert error(unfolded, vectors["cond.context"].flatten(0, 1)) < TOLERANCE


def dit_error(model, vectors, case):
    x = vectors["dit.x"].mT
    packing = Packing([range(x.shape[1])] * 2, model.dit.config.memory_tokens)
    texts = Packing([range(vectors["cond.context"].shape[1])] * 2)
    keep = vectors["dit.keep"].flatten().bool()
    given = model.dit.condition(
        packing,
        vectors["cond.context"][:2].flatten(0, 1),
        model.dit.embed_duration(vectors["cond.global"][:2]),
        torch.arange(2).repeat_interleave(packing.size // 2),
        known=(keep, vectors["dit.known"].mT.flatten(0, 1)[keep]) if case == "inpaint" else None,
        valid=vectors["dit.valid"].flatten() if case == "padded" else None,
    )
    hear, read = (Router([Route(packing.rows(i), keys.rows(i)) for i in range(2)], CPU) for keys in (packing, texts))
    ours = model.velocity(x.flatten(0, 1), vectors["dit.sigma"], given, lambda _, *qkv: hear(*qkv), lambda _, *qkv: read(*qkv))
    return error(ours, vectors[f"dit.{case}"].mT.flatten(0, 1))


@pytest.mark.parametrize("case", ["plain", "padded", "inpaint"])
def test_dit(model, vectors, case):
    assert dit_error(model, vectors, case) < TOLERANCE


def test_a_perturbed_weight_breaks_the_match(folder, vectors, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "perturbed", copy_function=shutil.copyfile, ignore=shutil.ignore_patterns("vec*"))
    copy.chmod(0o755)
    weights = load_file(folder / "model.safetensors")
    weights["model.model.transformer.layers.0.cross_attn.to_out.weight"] *= 1.02
    save_file(weights, copy / "model.safetensors")
    assert dit_error(Engine(copy, "cpu", exact=True).model, vectors, "plain") > TOLERANCE


def test_encoding(model, vectors):
    assert error(model.encode(vectors["encode.audio"][0]).T, vectors["encode.latents"][0]) < TOLERANCE


def test_decoding(model, vectors):
    latents = vectors["decode.latents"]
    assert error(torch.stack([decode(model, row) for row in latents]), vectors["decode.audio"]) < TOLERANCE
    noisy = map(decode, [model] * 2, latents, vectors["decode.latent_noise"], vectors["decode.token_noise"].chunk(2))
    assert error(torch.stack(list(noisy)), vectors["decode.audio_noisy"]) < TOLERANCE


@pytest.mark.parametrize("cuts", [[], [1, 2, 7, 100, 101]])
def test_long_decoding_in_blocks(model, vectors, monkeypatch, cuts):
    monkeypatch.setattr(decoder, "noise_at", lambda _, frames, width: torch.zeros(len(frames), width))
    monkeypatch.setattr(decoder, "BLOCK", 48)
    blocks, next_block = vectors["long.latents"][0].T.tensor_split(cuts), model.decoder([0])
    audio = np.concatenate([next_block(block, block is blocks[-1]) for block in blocks], 1)
    assert error(audio[:, ::61], vectors["long.audio_every_61"][0]) < TOLERANCE


@pytest.mark.parametrize(("name", "arguments"), [("8", [8]), ("4", [4]), ("1", [1]), ("8_from_0_6", [8, 0.6])])
def test_sigmas(model, vectors, name, arguments):
    assert error(torch.tensor(model.sigmas(*arguments)), vectors[f"sigmas.steps{name}"]) < TOLERANCE


def test_lengths(model, vectors):
    ours = [list(model.clip_frames(seconds)) for seconds in vectors["lengths.seconds"].tolist()]
    assert ours == vectors["lengths.frames_valid_samples"][:, :2].tolist()


def run(model, case, draws, known=None, first_sigma=1.0):
    """The sampler over a whole clip, headroom included. Gives the latents, and each step's input and prediction."""
    (words,), frames, steps = model.encode_prompts([case["prompt"]]), range(draws[0].shape[-1]), []
    clip = Clip(words, [Part(frames, words, known=known)], case["seconds"])
    denoiser = SegmentDenoiser(model, Settings(), len(frames), clip, words, lambda step, _: draws[step][0].T)

    class Watched(SimpleNamespace):
        def __call__(self, x, sigma):
            steps.append((x.T, (clean := denoiser(x, sigma)).T, (x - clean).T / sigma))
            return clean

    sigmas = model.sigmas(case["steps"], first_sigma)
    *_, latents = sample([Segment(frames, ())], lambda _: Watched(noise=denoiser.noise), sigmas, "cross-fade", model.renoises)
    return latents.T, [torch.stack(series)[:, None] for series in zip(*steps, strict=True)]


def finished(model, latents, case):
    return decode(model, latents)[:, : int(case["seconds"] * model.rate)].clamp(-1, 1)


def encoded_source(model, vectors, frames):
    audio = vectors["encode.audio"][0]
    return model.encode(F.pad(audio, (0, frames * model.hop - audio.shape[1])))


def test_every_step_of_a_generation(model, vectors, cases):
    latents, series = run(model, cases["generate"], [vectors["generate.noise"], *vectors["generate.step_noise"]])
    for name, ours in zip(["x", "denoised", "velocity"], series, strict=True):
        assert error(ours, vectors[f"generate.step_{name}"]) < TOLERANCE
    assert error(latents, vectors["generate.latents"][0]) < TOLERANCE
    frames, valid = model.clip_frames(cases["generate"]["seconds"])
    assert torch.equal(torch.arange(frames) < valid, vectors["generate.valid"][0])
    decoded = decode(model, latents, vectors["generate.latent_noise"][0], vectors["generate.token_noise"])
    assert error(decoded[:, ::61], vectors["generate.decoded_every_61"][0]) < TOLERANCE


def test_inpainting(model, vectors, cases):
    case = cases["inpaint"]
    source = encoded_source(model, vectors, vectors["inpaint.noise"].shape[-1])
    start, end, last = (
        int(case[key] * model.rate) for key in ("inpaint_mask_start_seconds", "inpaint_mask_end_seconds", "seconds")
    )
    samples = torch.arange(len(source)) * model.hop
    keep = ((samples < start) | (samples >= end)) & (samples < last)
    assert error((F.pad(source, (1, 0), value=1) * keep[:, None]).T, vectors["inpaint.local_add_cond"][0]) < TOLERANCE
    latents, _ = run(model, case, [vectors["inpaint.noise"], *vectors["inpaint.step_noise"]], known=(keep, source[keep]))
    assert error(latents, vectors["inpaint.latents"][0]) < TOLERANCE
    assert error(finished(model, latents, case)[:, ::7], vectors["inpaint.audio_every_7"][0]) < TOLERANCE


def test_variation(model, vectors, cases):
    case, noise = cases["variation"], vectors["variation.noise"]
    start = encoded_source(model, vectors, noise.shape[-1]).T[None].lerp(noise, case["init_noise_level"])
    assert error(start, vectors["variation.start"]) < TOLERANCE
    latents, _ = run(model, case, [start, *vectors["variation.step_noise"]], first_sigma=case["init_noise_level"])
    assert error(latents, vectors["variation.latents"][0]) < TOLERANCE
    assert error(finished(model, latents, case)[:, ::7], vectors["variation.audio_every_7"][0]) < TOLERANCE


def test_a_render_with_control_off_is_the_makers_result(engine, vectors, cases, monkeypatch):
    """Given the same noise, and apart from the two things that Cueline adds: fades at the ends, and a limiter for the clamp."""
    steps = [vectors["generate.noise"], *vectors["generate.step_noise"]]
    in_decoder = {
        Purpose.LATENT: vectors["generate.latent_noise"][0].T,
        Purpose.TOKEN: vectors["generate.token_noise"].flatten(1),
    }
    monkeypatch.setattr(director, "noise_at", lambda seeds, frames, _: steps[seeds[-1]][0].T[frames])
    monkeypatch.setattr(decoder, "noise_at", lambda seeds, frames, _: in_decoder[seeds[-1]][frames])
    monkeypatch.setattr("engine.sampling.playback.edge_gains", lambda *_: 1)
    monkeypatch.setattr("engine.mixes.blend.Limiter", lambda *_: lambda audio, _: audio.clip(-1, 1))
    case, reference = cases["generate"], vectors["generate.audio"][0]
    scene = Scene(caption=case["prompt"].removeprefix(PREFIX), duration=case["seconds"])
    take = engine.render(scene, 0, settings=Settings(timing="off", steps=case["steps"]))
    assert error(take.audio[:, : reference.shape[1]], reference) < TOLERANCE


def test_the_full_size_shapes_fit(shared, tmp_path, monkeypatch):
    shutil.copyfile(shared / "stable-audio-3" / "small-sfx.model_config.json", tmp_path / "model_config.json")
    shapes = json.loads((shared / "stable-audio-3" / "small-sfx.shapes.json").read_text())

    class Shapes(dict):
        def get_tensor(self, key):
            return torch.empty(self[key], device="meta")

    monkeypatch.setattr("engine.models.stable_audio.checkpoint.safe_open", lambda *_: nullcontext(Shapes(shapes)))
    network = empty_network(read_config(tmp_path), torch.float32)
    fill(network, tmp_path / "model.safetensors", torch.device("meta"))
    assert round(sum(parameter.numel() for parameter in network.dit.parameters()) / 1e6) == 459
