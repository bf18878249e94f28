"""The teacher: a span classifier on a frozen RoBERTa, whose parses the grammars learn from.

Some layers of the encoder give each word a vector. A BiLSTM reads those, and the difference of its
states at the two ends of a span is classified three ways: the span's chain of categories or none,
its function tag, and whether a wh-phrase was taken out of it. CKY finds the best tree. Each word's
tag is classified on its own.

The classifier is also told which treebank a sentence is from. So it learns from GUM, whose trees
are a parser's output, and still annotates new text as MASC's annotators would.

Only this file needs the ``teacher`` group of dependencies.
"""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np
import torch
from convention import category, is_tag
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from pcfgrs import Tree, Treebank

ENCODER = "FacebookAI/roberta-base"
LAYERS = (3, 6, 8)
WIDTH, SPAN_WIDTH, DROPOUT = 320, 256, 0.3
# The classifiers share the encoder, which is nearly all the cost, and their answers are averaged.
CLASSIFIERS = 2
EPOCHS, LEARNING_RATE, TRAINING_WORDS, PARSING_WORDS = 12, 2e-3, 500, 2000
# A chain of categories that is rarer than this is an annotator's slip.
LEAST_CHAIN = 3
# A node gets the first of these that it has.
FUNCTIONS = ["", "SBJ", "TMP", "PRD", "CLR", "ADV", "VOC", "PRP", "LOC", "DIR", "MNR", "EXT", "TPC"]
IGNORED = -100

PLAIN = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "--": "—", "`": "'"}
PLAIN |= dict.fromkeys(["``", "''", "“", "”"], '"')
UNSPACED = {*",.;:?!)]%-—", "n't", "'s", "'m", "'d", "'re", "'ve", "'ll"}
# Half precision is several times faster where the processor has it, and far slower elsewhere.
PRECISION = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32

Span = tuple[int, int]


class Encoder:
    """Gives each word the states of some of RoBERTa's layers at the word's last piece."""

    def __init__(self) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(ENCODER)
        self.model = AutoModel.from_pretrained(
            ENCODER, num_hidden_layers=max(LAYERS), add_pooling_layer=False, dtype=PRECISION
        ).eval()
        self.width = len(LAYERS) * self.model.config.hidden_size
        self.pieces = cache(lambda text: self.tokenizer.encode(text, add_special_tokens=False))

    @torch.no_grad()
    def __call__(self, sentences: Sequence[list[str]]) -> Tensor:
        """The vectors of sentences of one length, with those of the marks at both ends."""
        rows, lasts = [], []
        for sentence in sentences:
            row, last, before = [self.tokenizer.cls_token_id], [0], ""
            for token in sentence:
                word = PLAIN.get(token, token).replace("’", "'").replace("‘", "'")
                is_spaced = word not in UNSPACED and before not in ("(", "[", "-", "—", "$")
                row += self.pieces(" " * is_spaced + word)[:8]
                last.append(len(row) - 1)
                before = word
            rows.append(torch.tensor([*row, self.tokenizer.sep_token_id]))
            lasts.append([*last, len(row)])
        padding = self.tokenizer.pad_token_id
        pieces = nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=padding)
        states = self.model(pieces, pieces != padding, output_hidden_states=True).hidden_states
        chosen = torch.arange(len(rows))[:, None], torch.tensor(lasts)
        return torch.cat([states[layer][chosen] for layer in LAYERS], dim=-1)


class Classifier(nn.Module):
    """From words' vectors to scores for each word's tag, and for what each span is."""

    def __init__(self, inputs: int, sources: int, tags: int, chains: int) -> None:
        super().__init__()
        # A few of RoBERTa's dimensions are far larger than the rest, so all are standardized.
        self.register_buffer("mean", torch.zeros(inputs))
        self.register_buffer("scale", torch.ones(inputs))
        self.project = nn.Linear(inputs, WIDTH)
        self.source = nn.Embedding(sources, WIDTH)
        nn.init.zeros_(self.source.weight)
        self.lstm = nn.LSTM(WIDTH, WIDTH, 2, batch_first=True, bidirectional=True, dropout=DROPOUT)
        self.tag = nn.Linear(3 * WIDTH, tags)
        self.ends = nn.Linear(4 * WIDTH, 2 * SPAN_WIDTH)
        self.sizes = [chains, len(FUNCTIONS), 2]
        self.span = nn.Sequential(
            nn.LayerNorm(SPAN_WIDTH), nn.ReLU(), nn.Linear(SPAN_WIDTH, sum(self.sizes))
        )
        self.drop = nn.Dropout(DROPOUT)

    def forward(self, vectors: Tensor, sources: Tensor) -> list[Tensor]:
        """The scores of tags, chains, functions and gaps. Spans are in the order of `spans`."""
        with torch.autocast("cpu", enabled=torch.bfloat16 == PRECISION):
            words = self.project((vectors - self.mean.to(PRECISION)) * self.scale.to(PRECISION))
            words = self.drop(words + self.source(sources)[:, None])
            states = self.drop(self.lstm(words)[0])
            tags = self.tag(torch.cat([states, words], dim=-1)[:, 1:-1])
            between = torch.cat([states[:, :-1], states[:, 1:]], dim=-1)
            as_start, as_end = self.ends(between).chunk(2, dim=-1)
            starts, ends = torch.tensor(list(spans(vectors.shape[1] - 2))).T
            scores = self.span(as_end[:, ends] - as_start[:, starts])
        return [part.float() for part in (tags, *scores.split(self.sizes, dim=-1))]


@cache
def spans(length: int) -> dict[Span, int]:
    """The spans of a sentence with their numbers, the shortest first."""
    widths = range(1, length + 1)
    found = [(start, start + width) for width in widths for start in range(length - width + 1)]
    return {span: number for number, span in enumerate(found)}


@dataclass
class Example:
    """What is to be learned from one tree."""

    source: int
    words: list[str]
    tags: list[str]
    labels: dict[Span, list[str]]
    """The labels over each span, from the top down."""
    gaps: set[Span]
    """The spans of the phrases that have a wh-phrase's trace as an object or as their subject."""

    @classmethod
    def of(cls, tree: Tree, source: int) -> Example:
        example = cls(source, [], [], {}, set())

        def visit(node: Tree) -> None:
            start = len(example.words)
            if is_tag(node):
                if node.label != "-NONE-":
                    example.words.append(node[0])
                    example.tags.append(node.label)
                return
            for child in node:
                visit(child)
            if (end := len(example.words)) > start:
                example.labels.setdefault((start, end), []).insert(0, node.label)
                if any(category(it) == "NP" and it.leaves()[0].startswith("*T*") for it in node):
                    example.gaps.add((start, end))

        for top in tree:
            visit(top)
        return example


def chain(labels: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(category(Tree(label, ["word"])) for label in labels))


def function(labels: list[str]) -> int:
    own = labels[0].split("=")[0].split("-")[1:]
    return next((number for number, name in enumerate(FUNCTIONS) if name in own), 0)


def batches(lengths: Sequence[int], order: Sequence[int], words: int) -> Iterator[list[int]]:
    """The numbers of sentences of one length, about so many words at a time."""
    for length, group in groupby(sorted(order, key=lengths.__getitem__), lengths.__getitem__):
        numbers, size = list(group), max(1, words // (length + 2))
        yield from (numbers[first : first + size] for first in range(0, len(numbers), size))


class Teacher:
    """A parser that annotates as the first of its treebanks does, which must have traces."""

    def __init__(self, tags: list[str], chains: list[tuple[str, ...]], sources: int) -> None:
        self.encoder, self.tags, self.chains, self.sources = Encoder(), tags, chains, sources
        sizes = self.encoder.width, sources, len(tags), len(chains)
        self.classifiers = nn.ModuleList(Classifier(*sizes) for _ in range(CLASSIFIERS))

    def save(self, path: Path) -> None:
        torch.save([self.tags, self.chains, self.sources, self.classifiers.state_dict()], path)

    @classmethod
    def load(cls, path: Path) -> Teacher:
        *arguments, weights = torch.load(path, weights_only=True)
        teacher = cls(*arguments)
        teacher.classifiers.load_state_dict(weights)
        return teacher

    @classmethod
    def train(cls, treebanks: Sequence[Treebank], seed: int, epochs: int = EPOCHS) -> Teacher:
        torch.manual_seed(seed)
        examples = [Example.of(tree, at) for at, bank in enumerate(treebanks) for tree in bank]
        counts = Counter(chain(labels) for it in examples for labels in it.labels.values())
        chains = [(), *sorted(found for found, count in counts.items() if count >= LEAST_CHAIN)]
        teacher = cls(sorted({tag for it in examples for tag in it.tags}), chains, len(treebanks))
        lengths, vectors = [len(example.words) for example in examples], {}
        for numbers in batches(lengths, range(len(examples)), PARSING_WORDS):
            encoded = teacher.encoder([examples[number].words for number in numbers])
            vectors.update(zip(numbers, encoded, strict=True))
        data = [(vectors[at], *teacher.answers(example)) for at, example in enumerate(examples)]
        sample = torch.cat([vector[1:-1] for vector, *_ in data[:: len(data) // 500 + 1]]).float()
        for number, classifier in enumerate(teacher.classifiers):
            classifier.mean, classifier.scale = sample.mean(0), 1 / sample.std(0)
            fit(classifier, data, epochs, random.Random(seed + number))
        return teacher

    def answers(self, example: Example) -> list[Tensor]:
        """The example's source, and then the right answer to each of the classifier's questions."""
        numbers = spans(len(example.words))
        chains = np.zeros(len(numbers), dtype=np.int64)
        functions, gaps = np.full((2, len(numbers)), IGNORED)
        for span, labels in example.labels.items():
            is_known = chain(labels) in self.chains
            chains[numbers[span]] = self.chains.index(chain(labels)) if is_known else IGNORED
            functions[numbers[span]] = function(labels)
            if example.source == 0:
                gaps[numbers[span]] = span in example.gaps
        tags = [self.tags.index(tag) for tag in example.tags]
        return [torch.tensor(part) for part in (example.source, tags, chains, functions, gaps)]

    @torch.no_grad()
    def parse(self, sentences: Sequence[list[str]]) -> list[tuple[Tree, float]]:
        """Each sentence's tree, and how many of its brackets are expected to be wrong or missing.

        A phrase that may hold a gap has a function tag such as ``GAP80``, with the percentage.
        """
        self.classifiers.eval()
        parses = {}
        for numbers in batches(list(map(len, sentences)), range(len(sentences)), PARSING_WORDS):
            vectors = self.encoder([sentences[number] for number in numbers])
            source = torch.zeros(len(numbers), dtype=torch.long)
            each = zip(*(it(vectors, source) for it in self.classifiers), strict=True)
            tags, chains, functions, gaps = (sum(parts) / CLASSIFIERS for parts in each)
            best, label = chains[..., 1:].max(-1)
            gains = (best - chains[..., 0]).numpy()
            splits = best_splits(gains.clip(min=0), len(sentences[numbers[0]]))
            answers = [tags.argmax(-1), label + 1, functions.argmax(-1), gaps.softmax(-1)[..., 1]]
            for row, number in enumerate(numbers):
                own = [answer[row].numpy() for answer in answers]
                parses[number] = self.tree(sentences[number], gains[row], splits[row], *own)
        return [parses[number] for number in range(len(sentences))]

    def tree(self, words: list[str], *answers: np.ndarray) -> tuple[Tree, float]:
        gains, splits, tags, chains, functions, gaps = answers
        numbers, is_chosen = spans(len(words)), np.zeros(len(gains), dtype=bool)

        def nodes(start: int, end: int) -> list[Tree]:
            at = numbers[start, end]
            if end - start == 1:
                below = [Tree(self.tags[tags[start]], [words[start]])]
            else:
                below = nodes(start, start + splits[at]) + nodes(start + splits[at], end)
            if gains[at] > 0 or end - start == len(words):
                is_chosen[at] = True
                top, *lower = self.chains[chains[at]]
                gap = f"GAP{100 * gaps[at]:.0f}" if gaps[at] >= 0.02 else ""
                top = "-".join(filter(None, [top, FUNCTIONS[functions[at]], gap]))
                for label in reversed([top, *lower]):
                    below = [Tree(label, below)]
            return below

        tree = Tree("ROOT", nodes(0, len(words)))
        is_phrase = 1 / (1 + np.exp(-gains.clip(-30, 30)))
        return tree, float(np.abs(is_phrase - is_chosen).sum())


def fit(
    classifier: Classifier, data: list[tuple[Tensor, ...]], epochs: int, rng: random.Random
) -> None:
    """Trains on sentences' vectors, sources and answers."""
    lengths = [len(vectors) for vectors, *_ in data]
    steps = []
    for _ in range(epochs):
        epoch = list(batches(lengths, rng.sample(range(len(data)), len(data)), TRAINING_WORDS))
        steps += rng.sample(epoch, len(epoch))
    optimizer = torch.optim.AdamW(classifier.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, LEARNING_RATE, total_steps=len(steps), pct_start=0.1
    )
    classifier.train()
    for numbers in steps:
        vectors, sources, *answers = map(torch.stack, zip(*(data[n] for n in numbers), strict=True))
        loss = sum(
            nn.functional.cross_entropy(scores.flatten(0, 1), right.flatten(), reduction="sum")
            for scores, right in zip(classifier(vectors, sources), answers, strict=True)
        )
        optimizer.zero_grad()
        (loss / TRAINING_WORDS).backward()
        nn.utils.clip_grad_norm_(classifier.parameters(), 1.0)
        optimizer.step()
        schedule.step()


def best_splits(gains: np.ndarray, length: int) -> np.ndarray:
    """CKY on sentences of one length: for each span, the width of its best first part."""
    # Both are indexed by sentence and width; then one by a span's start, and the other by its end.
    by_start, by_end = np.zeros((2, len(gains), length + 1, length + 1), dtype=gains.dtype)
    splits, first = np.zeros(gains.shape, dtype=np.int64), 0
    for width in range(1, length + 1):
        count = length - width + 1
        best = gains[:, first : first + count]
        if width > 1:
            sums = by_start[:, 1:width, :count] + by_end[:, width - 1 : 0 : -1, width:]
            splits[:, first : first + count] = sums.argmax(axis=1) + 1
            best = best + sums.max(axis=1)
        by_start[:, width, :count] = by_end[:, width, width:] = best
        first += count
    return splits
