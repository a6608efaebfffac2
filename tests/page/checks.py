import warnings

import numpy as np
from playwright.sync_api import expect
from scipy.io import wavfile

RATE = 32_000


def expect_events(editor, *cues):
    """Reads each event as a screen reader would."""
    expect(editor[".event"]).to_have_count(len(cues))
    for index, (text, start, end) in enumerate(cues):
        expect(editor.event(index)).to_have_accessible_name(f"{text}, {start:g} s to {end:g} s")


def problem(editor, place):
    return editor[f".problem[data-place={place}]"]


def press(editor, *keys):
    for key in keys:
        editor.page.keyboard.press(key)


def downloaded(editor):
    """The take in hand, sample for sample, shaped (channels, samples)."""
    return samples_in(editor.deliver(format="wav", depth="float", rate=""), RATE)


def samples_in(file, rate):
    with warnings.catch_warnings(action="ignore", category=wavfile.WavFileWarning):  # about the markers
        own_rate, samples = wavfile.read(file)
    assert own_rate == rate
    return np.atleast_2d(samples.T)


def share_of_energy(audio, start, end):
    return np.sum(audio[:, start * RATE : end * RATE] ** 2) / np.sum(audio**2)


def listen(editor):
    """From now on, `heard` in the page notes each piece that reaches the loudspeaker."""
    editor.page.evaluate("""() => {
        window.heard = [];
        const start = AudioBufferSourceNode.prototype.start;
        AudioBufferSourceNode.prototype.start = function (when, offset) {
            const { duration, numberOfChannels: channels } = this.buffer;
            heard.push({ when, offset, duration, channels, samples: [...this.buffer.getChannelData(0).subarray(0, 20)] });
            start.call(this, when, offset);
        };
    }""")


def stems_of(editor, cues, duration):
    editor.load(cues, duration)
    editor.button("Stems").click()
    editor.generate()


def take_number(editor, number):
    expect(editor["#status"]).to_contain_text(f"Take {number} ")
