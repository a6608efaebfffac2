"""8-bit products, and the check that decides where they are used."""

import pytest
import torch
import torch.nn.functional as F

from engine import Engine, Scene, Settings
from engine.models import int8
from engine.models.stable_audio import quickening
from engine.models.stable_audio.quickening import QuickDiT

pytestmark = pytest.mark.skipif(not int8.is_fast(torch.device("cpu")), reason="needs an x86 processor with AVX2")

SIGMAS = [1, 0.994, 0.984, 0.958, 0.891, 0.746, 0.513, 0.274, 0]


def randn(*shape, seed=0):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed))


def error(found, expected):
    return float((found.float() - expected).norm() / expected.norm())


@pytest.mark.parametrize("autocast", [False, True])
def test_a_product_is_near_the_exact_one_whatever_the_scale_of_each_row(autocast):
    weight, bias = randn(48, 256) * torch.logspace(-2, 2, 48)[:, None], randn(48, seed=1) / 100
    x = randn(2, 5, 256, seed=2) * torch.logspace(-2, 2, 5)[:, None]
    with torch.autocast("cpu", torch.bfloat16, enabled=autocast):
        found = int8.Int8Linear(weight, bias, spiky=False)(x)
    assert found.dtype == (torch.bfloat16 if autocast else torch.float32)
    expected = F.linear(x, weight, bias)
    assert max(error(found[:, row], expected[:, row]) for row in range(5)) < 0.03
    assert error(found[..., :8], expected[..., :8]) < 0.05


def test_rotating_a_spiky_input_lessens_the_error():
    weight, x = randn(64, 1024), randn(20, 1024, seed=1) ** 3
    plain, rotated = (error(int8.Int8Linear(weight, None, spiky)(x), x @ weight.T) for spiky in (False, True))
    assert rotated < 0.75 * plain


@pytest.mark.parametrize(("ratio", "steps"), [(1.9, 8), (2.2, 7), (5, 5), (40, 0), (float("nan"), 0)])
def test_the_worse_it_errs_the_fewer_steps_use_it(ratio, steps):
    assert list(QuickDiT(None, ratio).noise_levels(SIGMAS, 0)) == SIGMAS[:steps]


def test_stable_audio_outliers_in_the_weights_are_found(shared):
    model = Engine(shared / "stable-audio-3" / "tiny", "cpu", exact=True).model
    probe = model.encode_text(["rain"])[0], model.duration_tokens(torch.tensor([1.5]))
    assert not model.quick_velocities(8)
    before = quickening.quick_dit(model.dit, *probe).error
    for block in model.dit.layers:  # the same function, but one input now dwarfs the others
        block.cross_norm.weight[0] *= 1000
        block.cross_q.weight[:, 0] /= 1000
    assert quickening.quick_dit(model.dit, *probe).error > max(3 * before, quickening.TOLERANCE)
    for layer in model._network.autoencoder.decoder.blocks:
        layer.ff_norm.gamma[0] *= 1000
        layer.ff_in.weight[:, 0] /= 1000
    assert quickening.quick_autoencoder(model._network.autoencoder) is model._network.autoencoder


def test_stable_audio_uses_it_by_default_and_stays_near_float32(shared):
    quick, exact = (Engine(shared / "stable-audio-3" / "tiny", "cpu", exact=exact) for exact in (False, True))
    assert 1.0 in quick.model.quick_velocities(8)
    takes = [engine.render(Scene(caption="rain", duration=1), 0, settings=Settings()) for engine in (quick, exact)]
    assert 0 < error(*(torch.from_numpy(take.sources[0].values[:, :-1]) for take in takes)) < 0.05
