"""The starter's text encoder, against the library that it was published for."""

import torch
from transformers import AutoModel, AutoTokenizer

from engine.models.minilm import LONGEST, NAME, REVISION, WIDTH, MiniLM

TEXTS = ["", "rain", "A Dog barks, twice!", "café 雨 🐕 [SEP]", "a very long storm " * 40]


def test_it_gives_what_transformers_gives():
    model = AutoModel.from_pretrained(NAME, revision=REVISION, use_safetensors=True).eval()
    tokenizer = AutoTokenizer.from_pretrained(NAME, revision=REVISION)
    for text, ours in zip(TEXTS, MiniLM(torch.device("cpu"))(TEXTS), strict=True):
        with torch.no_grad():
            states = model(**tokenizer(text, truncation=True, max_length=LONGEST, return_tensors="pt")).last_hidden_state
        torch.testing.assert_close(ours, torch.nn.functional.rms_norm(states[0], (WIDTH,)), atol=1e-4, rtol=0)
