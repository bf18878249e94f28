"""Surprisal under GPT-2 small, on one thread: ``python peer_gpt2.py SENTENCES.json``.

The sentences are strings. It prints the seconds taken, without loading, and the sum of the
surprisals in nats. It prints nothing if the model has not been downloaded.
"""

import json
import sys
import time
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL, BATCH, PADDING = "openai-community/gpt2", 16, -1

torch.set_num_threads(1)
try:
    tokenizer = AutoTokenizer.from_pretrained(MODEL, local_files_only=True)
    model = AutoModelForCausalLM.from_pretrained(MODEL, local_files_only=True).eval()
except OSError:
    sys.exit()
sentences = json.loads(Path(sys.argv[1]).read_bytes())

nats, start = 0.0, time.perf_counter()
# Sentences of like length share a batch, so that little work goes into padding.
pieces = sorted(tokenizer([tokenizer.bos_token + text for text in sentences]).input_ids, key=len)
with torch.inference_mode():
    for at in range(0, len(pieces), BATCH):
        batch = [torch.tensor(ids) for ids in pieces[at : at + BATCH]]
        ids = torch.nn.utils.rnn.pad_sequence(batch, batch_first=True, padding_value=PADDING)
        # Padding comes last, so no real token attends to it, and the loss leaves it out.
        logits = model(ids[:, :-1].clamp(min=0), use_cache=False).logits.flatten(0, 1)
        nats += torch.nn.functional.cross_entropy(
            logits, ids[:, 1:].flatten(), ignore_index=PADDING, reduction="sum"
        ).item()
print(time.perf_counter() - start, nats)
