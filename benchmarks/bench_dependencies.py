"""Grammars from Universal Dependencies: their accuracy, and their speed against UDPipe 1."""

from __future__ import annotations

import time
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import agreement_pairs
from harness import DATA, Bench, seconds
from pcfgrs import Grammar, Parser, Treebank, evaluate, parse_conllu

TITLE = "Grammars from dependency treebanks"

UD = DATA / "ud"
TREEBANKS = [("French", "fr_sequoia", 86), ("Turkish", "tr_imst", 56), ("Vietnamese", "vi_vtb", 56)]


def run(bench: Bench) -> None:
    for language, name, target in TREEBANKS:
        train, dev = (
            Treebank.read(UD / f"{name}-ud-{part}.conllu.gz") for part in ("train", "dev")
        )
        start = time.perf_counter()
        four = Grammar.from_treebank(train, cycles=4, ensemble=4, threads=1)
        training = time.perf_counter() - start
        scores = evaluate(dev, Parser(four).parse_many(dev.sentences()))
        measured = f"{scores.las:.2f}; UAS {scores.uas:.2f}, UPOS {scores.upos:.2f}"
        what = f"LAS of four members on {language} dev"
        bench.row(what, measured, f"at least {target}", scores.las >= target)
        if language == "French":
            bench.row("training them", f"{training:.1f} s")
            one = Grammar.from_treebank(train)
            one_member(bench, one, train, dev, training)
            agreement(bench, one, language)
    # Only the smaller parts of the German treebanks are at hand.
    agreement(bench, Grammar.from_treebank(Treebank.read(UD / "de_*")), "German")


def one_member(
    bench: Bench, grammar: Grammar, train: Treebank, dev: Treebank, training: float
) -> None:
    """The rows for parsing CoNLL-U with one member, and for UDPipe on the same files."""
    given, found = bench.scratch / "dev.conllu", bench.scratch / "parsed.conllu"
    dev.write(given)
    parser = Parser(grammar, threads=1)
    parsing = seconds(lambda: parse_conllu(parser, given).write(found), 3)
    las, words = evaluate(dev, found).las, dev.statistics()["leaves"]
    bench.row("one member on French dev", f"LAS {las:.2f}; {words / parsing:,.0f} words a second")
    if not (bench.peers and find_spec("ufal") and find_spec("ufal.udpipe")):
        bench.row("ufal.udpipe", "not installed" if bench.peers else "not run")
        return
    train.write(bench.scratch / "train.conllu")
    their_training, their_parsing = udpipe(bench.scratch / "train.conllu", given, found)
    their_las = evaluate(dev, found).las
    bench.row("UDPipe's LAS", f"{their_las:.2f}", "at most that of one member", their_las <= las)
    bench.speedup("training four members, against UDPipe", training, their_training, 50)
    bench.speedup("parsing with one member, against UDPipe", parsing, their_parsing, 2)


def udpipe(train: Path, given: Path, found: Path) -> tuple[float, float]:
    """The seconds that UDPipe takes to train a tagger and a parser, and to apply them."""
    from ufal.udpipe import InputFormat, Model, Pipeline, Sentence, Sentences, Trainer

    reader, sentences = InputFormat.newConlluInputFormat(), Sentences()
    reader.setText(train.read_text(encoding="utf-8"))
    while reader.nextSentence(sentence := Sentence()):
        sentences.append(sentence)
    start = time.perf_counter()
    saved = Trainer.train(
        "morphodita_parsito", sentences, Sentences(), Trainer.NONE, Trainer.DEFAULT, Trainer.DEFAULT
    )
    training = time.perf_counter() - start
    (file := train.with_suffix(".udpipe")).write_bytes(saved)
    # The pipeline does not keep its model alive.
    model = Model.load(str(file))
    pipeline = Pipeline(model, "conllu", Pipeline.DEFAULT, Pipeline.DEFAULT, "conllu")
    parse = partial(pipeline.process, given.read_text(encoding="utf-8"))
    return training, seconds(lambda: found.write_text(parse(), encoding="utf-8"), 3)


def agreement(bench: Bench, grammar: Grammar, language: str) -> None:
    for place, across_phrase in ("side by side", False), ("across a phrase", True):
        share = agreement_pairs.accuracy(grammar, language, across_phrase)
        what = f"{language} subject-verb agreement, {place}"
        bench.row(what, f"{share:.2f}", "at least 0.9", share >= 0.9)
