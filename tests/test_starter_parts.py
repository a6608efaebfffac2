"""What the starter has around its DiT: the codec's bounds and detail, the refiner, and tempered guidance."""

import shutil

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file

from engine import CuelineError, Engine, Scene
from engine.models import mel
from engine.models.attention import Packing
from engine.models.precision import computing_in
from engine.models.starter import SHIPPED
from engine.models.starter_files import load_starter
from engine.models.starter_network import AIDS
from engine.models.tempering import bounded, tempered
from engine.style.pieces import level_gain


@pytest.fixture(scope="module")
def network():
    return load_starter(SHIPPED)[0].requires_grad_(False)


def randn(*shape, seed=0):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed))


def levelled(wave):
    power = mel.band_power(wave)[:-1]
    return power * level_gain(power)


def decaying_noise():
    return levelled(randn(mel.RATE) * torch.linspace(0, -6, mel.RATE).exp())


@given(st.lists(st.sets(st.integers(0, 30), min_size=1).map(sorted), min_size=1, max_size=4))
@settings(max_examples=50, derandomize=True, deadline=None)
def test_runs_break_at_every_gap_and_between_sequences(places):
    expected = [len(run) for own in places for run in np.split(own, np.flatnonzero(np.diff(own) > 1) + 1)]
    assert Packing(places, memory_tokens=2).runs() == expected


def test_the_refiner_keeps_runs_apart_and_rests_at_high_noise(network):
    def refine(x, sigma):
        return network.refiner(network.codec, x, randn(20, 128, seed=1), torch.full((20, 1), sigma), randn(20, 256), [12, 8])

    x = randn(20, 128)
    changed = x.index_fill(0, torch.tensor([11]), 0)
    differs = (refine(x, 0.4) != refine(changed, 0.4)).any(1)
    assert differs[8:12].all()
    assert not differs[12:].any()
    assert not refine(x, 0.8).any()


def test_the_convolutions_learn_the_same_in_bfloat16():
    def gradients(dtype):
        convolutions = load_starter(SHIPPED)[0].refiner.convolutions
        with computing_in(dtype, torch.device("cpu")):
            (picture,) = convolutions([randn(1, 64, mel.STACKED, seed=seed) for seed in range(3)])
        picture.float().square().mean().backward()
        return [layer.weight.grad for layer in convolutions.layers]

    for rough, exact in zip(gradients(torch.bfloat16), gradients(torch.float32), strict=True):
        assert (rough - exact).norm() < 0.05 * exact.norm()


def test_learnt_detail_brings_a_low_voice_nearer_and_leaves_the_latents_as_they_were(network):
    time = torch.arange(mel.RATE) / mel.RATE
    phase = 2 * torch.pi * (130 * time + 15 * time**2)
    power = levelled(sum((order * phase).sin() / order for order in range(1, 30)) + 0.01 * randn(mel.RATE))
    codec, real = network.codec, mel.to_log(power).reshape(-1, mel.STACKED)
    latents = codec.compress(power)
    (expected,), _ = network.detail(codec, latents[None])
    assert (expected - real).square().mean() < 0.8 * (codec.outline(latents) - real).square().mean()
    torch.testing.assert_close(codec.project(expected - codec.mean), latents, atol=1e-3, rtol=0)


def test_bounds_spare_a_real_sound_and_stop_a_spike(network):
    codec, latents = network.codec, network.codec.compress(decaying_noise())
    torch.testing.assert_close(bounded(codec, latents), latents, atol=0.02, rtol=0)
    spike = torch.zeros(len(latents), mel.STACK, mel.BANDS)
    spike[3, :, 20:40] = 6
    overshot = latents + codec.project(spike.flatten(1))
    assert codec.outline(bounded(codec, overshot)).max() < codec.outline(overshot).max() - 2


def test_tempering_spares_a_tail_and_lets_harmonics_through(network):
    codec, clean = network.codec, network.codec.compress(decaying_noise())

    def let_through(change):
        """Its share at the loud start, and in the quiet tail."""
        push = codec.project(change.repeat(len(clean), mel.STACK))
        push[:, 0] = 0
        shares = (tempered(codec, clean, push, 0.7) * push).sum(1) / push.square().sum(1)
        return shares[0], shares[-1]

    loud, tail = let_through(-(torch.arange(mel.BANDS) > 100).float())
    assert loud > 0.7 > tail
    assert min(let_through((torch.arange(mel.BANDS) * torch.pi / 3).sin())) > 0.9


def test_tempering_holds_back_a_steady_rumble_and_lets_a_thump_through(network):
    codec, clean = network.codec, network.codec.compress(decaying_noise())
    steady = (torch.arange(mel.BANDS) < 2).float().repeat(len(clean), mel.STACK)
    thump = steady * (torch.arange(len(clean)) == 2)[:, None]
    rumbled, thumped = (codec.outline(clean + tempered(codec, clean, codec.project(change), 0.7)) for change in (steady, thump))
    assert (rumbled - codec.outline(clean))[2, 0] < 0.3
    assert (thumped - codec.outline(clean))[2, 0] > 0.7


def without(folder, names, tiny_model):
    shutil.copytree(tiny_model, folder)
    weights = load_file(tiny_model / "model.safetensors")
    save_file({name: value for name, value in weights.items() if not name.startswith(names)}, folder / "model.safetensors")
    return folder


def test_a_starter_saved_without_the_aids_opens_and_they_change_nothing(tmp_path, tiny_model):
    folder = without(tmp_path / "older", sum(AIDS, ()), tiny_model)
    older, latents = load_starter(folder)[0], randn(1, 6, 128)
    expected, roughness = older.detail(older.codec, latents)
    assert torch.equal(expected, older.codec.outline(latents))
    assert (roughness == 1).all()
    assert not older.age.weight.any()
    assert not older.refiner(older.codec, latents[0], latents[0], torch.full((6, 1), 0.3), randn(6, 32), [6]).any()
    assert Engine(folder).render(Scene(caption="rain", duration=1), 0).audio.any()


def test_a_starter_saved_without_hints_renders_the_same_whatever_they_are(tmp_path, tiny_model):
    folder, scene = without(tmp_path / "older", sum(AIDS[1:], ()), tiny_model), Scene(caption="a clock ticking", duration=1)
    # The parts that guess hints are untrained, and so differ at each load.
    assert np.array_equal(Engine(folder).render(scene, 0).audio, Engine(folder).render(scene, 0).audio)
    assert torch.equal(load_starter(folder)[0].age.weight, load_starter(tiny_model)[0].age.weight)


def test_a_starter_that_lacks_some_other_part_is_refused(tmp_path, tiny_model):
    with pytest.raises(CuelineError, match="does not hold a whole starter"):
        load_starter(without(tmp_path / "broken", "refiner.", tiny_model))
