import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import CuelineError
from engine.audio.limiter import CEILING, Limiter
from engine.audio.read import read_mono
from engine.audio.write import write_audio
from engine.files import replacing
from engine.models import mel
from engine.models.mel_decoder import MelDecoder

RATE = 32_000
TONE = (0.1 * np.sin(np.arange(3 * RATE) * 2 * np.pi * 1500 / RATE)).astype(np.float32)


@given(st.lists(st.integers(1, 3000), max_size=5), st.floats(0.01, 30))
@settings(max_examples=40, derandomize=True, deadline=None)
def test_the_limiter_holds_its_ceiling_however_the_audio_is_cut(cuts, level):
    audio = (np.random.default_rng(0).standard_normal((2, 4000)) ** 3 * level / 20).astype(np.float32)
    limit, parts = Limiter(2, RATE), np.split(audio, sorted(set(cuts)), 1)
    limited = np.concatenate([limit(part, part is parts[-1]) for part in parts], 1)
    assert np.abs(limited).max() <= CEILING * 1.0001
    np.testing.assert_allclose(limited, Limiter(2, RATE)(audio, True), atol=1e-5)
    if np.abs(audio).max() < CEILING:
        assert np.array_equal(limited, audio)


@pytest.mark.parametrize("cuts", [[], [100, 200], [4, 8, 12, 296]])
def test_phase_recovery_keeps_level_and_leaves_no_seam_between_blocks(cuts):
    blocks = mel.band_power(torch.from_numpy(TONE))[:-1].tensor_split(cuts)
    decode = MelDecoder(lambda power, _: power, [0])
    wave = np.concatenate([decode(block, block is blocks[-1])[0] for block in blocks])
    assert len(wave) == len(TONE)
    assert wave.std() == pytest.approx(TONE.std(), rel=0.1)
    above_the_tone = mel.stft(torch.from_numpy(wave)).abs()[8:-8, 200:]
    assert above_the_tone.max() < 0.02  # a click would be as broad as it is brief; the tone's own peak is 25


def test_phase_recovery_lets_little_of_a_knock_come_early():
    knock = torch.randn(RATE // 2, generator=torch.Generator().manual_seed(0)) * (-torch.arange(RATE // 2) / 400).exp()
    early = []
    for start in range(8000, 8000 + mel.HOP, 40):
        power = mel.band_power(torch.cat([torch.zeros(start), 0.3 * knock]))
        (wave,) = MelDecoder(lambda power, _: power, [0])(power, True)
        early.append(np.square(wave[: start - RATE // 200]).sum() / np.square(wave).sum())
    assert np.mean(early) < 1e-3


@pytest.mark.parametrize("ending", [".wav", ".FLAC", ".mp3", ".opus"])
def test_a_saved_file_keeps_its_length_and_level(tmp_path, ending):
    path = tmp_path / "new folder" / f"tone{ending}"
    write_audio(path, TONE[None], RATE)
    wave = read_mono(path, RATE)
    assert len(wave) == pytest.approx(len(TONE), abs=2)
    assert wave.std() == pytest.approx(TONE.std(), rel=0.06)


FORKING = """
import gc, os, signal, sys, pathlib
from engine.audio.read import read_mono
gc.disable()
read_mono(pathlib.Path(sys.argv[1]), 8000)
if not os.fork():
    signal.alarm(10)
    gc.collect()
    os._exit(0)
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")
def test_a_worker_forked_after_reading_a_file_does_not_hang(tmp_path):
    write_audio(tmp_path / "tone.wav", TONE[None], RATE)
    subprocess.run([sys.executable, "-c", FORKING, tmp_path / "tone.wav"], check=True)


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(CuelineError, match=r"End it with one of \.wav"):
        write_audio(tmp_path / "take.txt", TONE[None], RATE)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "take.wav"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as draft:
        draft.write_bytes(b"half")
        raise KeyboardInterrupt
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
