"""spaCy's small English parser, on one thread: ``python peer_spacy.py SENTENCES.json``.

The sentences are lists of tokens. It prints the seconds to tag and parse them, without loading.
"""

import json
import sys
import time
from pathlib import Path

import spacy
from spacy.tokens import Doc

pipeline = spacy.load("en_core_web_sm", exclude=["ner", "lemmatizer", "attribute_ruler"])
sentences = json.loads(Path(sys.argv[1]).read_bytes())
times = []
for _ in range(3):
    start = time.perf_counter()
    parsed = list(pipeline.pipe(Doc(pipeline.vocab, tokens) for tokens in sentences))
    times.append(time.perf_counter() - start)
    assert all(doc.has_annotation("DEP") for doc in parsed)
print(min(times))
