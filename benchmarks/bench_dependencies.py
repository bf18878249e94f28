"""Grammars from Universal Dependencies: their accuracy, and their speed against UDPipe 1."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import agreement_pairs
from harness import DATA, Bench, Result, best_try, count_leaves, with_cpu_seconds
from pcfgrs import Grammar, Parser, Treebank, evaluate, parse_conllu

TITLE = "Grammars from dependency treebanks"

UD = DATA / "ud"
TREEBANKS = [("French", "fr_sequoia", 86), ("Turkish", "tr_imst", 56), ("Vietnamese", "vi_vtb", 56)]


def run(bench: Bench) -> None:
    for language, name, target in TREEBANKS:
        dev = read(name, "dev")
        four, training = trained(name, ensemble=4)
        scores = evaluate(dev, Parser(four).parse_many(dev.sentences()))
        measured = f"{scores.las:.2f}; UAS {scores.uas:.2f}, UPOS {scores.upos:.2f}"
        what = f"LAS of four members on {language} dev"
        bench.row(what, measured, f"at least {target}", scores.las >= target)
        if language == "French":
            bench.row("training them, CPU time", f"{training:.1f} s")
            one, _ = trained(name)
            one_member(bench, name, one, training)
            agreement(bench, one, language)
    # Only the smaller parts of the German treebanks are at hand.
    agreement(bench, Grammar.from_treebank(Treebank.read(UD / "de_*")), "German")


def read(name: str, part: str) -> Treebank:
    return Treebank.read(UD / f"{name}-ud-{part}.conllu.gz")


def trained(name: str, ensemble: int = 1) -> tuple[Grammar, float]:
    """A treebank's grammar, and the CPU seconds of training it."""
    bank = read(name, "train")
    return with_cpu_seconds(lambda: Grammar.from_treebank(bank, ensemble=ensemble, threads=1))


def one_member(bench: Bench, name: str, grammar: Grammar, training: float) -> None:
    """The rows for parsing CoNLL-U with one member, and for UDPipe on the same files."""
    ours = dependency_result(bench, name, grammar, training)
    measured = f"LAS {ours.score:.2f}; {ours.speed:,.0f} words a second"
    bench.row("one member on French dev", measured)
    if theirs := udpipe(bench, name):
        met = theirs.score <= ours.score
        bench.row("UDPipe's LAS", f"{theirs.score:.2f}", "at most that of one member", met)
        bench.speedup("training four members, against UDPipe", training, theirs.training, 50)
        bench.speedup("parsing with one member, against UDPipe", ours.seconds, theirs.seconds, 2)


def file_to_file(
    bench: Bench, name: str, parse: Callable[[Path, Path], object], training: float
) -> Result:
    """The time and the LAS of ``parse``, which reads one CoNLL-U file and writes another."""
    given, found = bench.scratch / "dev.conllu", bench.scratch / "parsed.conllu"
    (dev := read(name, "dev")).write(given)
    _, elapsed = best_try(partial(parse, given, found))
    return Result(count_leaves(dev), elapsed, evaluate(dev, found).las, training)


def dependency_result(bench: Bench, name: str, grammar: Grammar, training: float) -> Result:
    parser = Parser(grammar, threads=1)
    return file_to_file(
        bench, name, lambda given, found: parse_conllu(parser, given).write(found), training
    )


def udpipe(bench: Bench, name: str) -> Result | None:
    """UDPipe, trained on the same treebank. If it is absent, a row says so."""
    if not (bench.peers and find_spec("ufal") and find_spec("ufal.udpipe")):
        bench.row("ufal.udpipe", "not installed" if bench.peers else "not run")
        return None
    from ufal.udpipe import Model, Pipeline

    train = partial(train_udpipe, bench, read(name, "train"))
    file, training = bench.peer_model(f"{name}.udpipe", train)
    # The pipeline does not keep its model alive.
    model = Model.load(str(file))
    pipeline = Pipeline(model, "conllu", Pipeline.DEFAULT, Pipeline.DEFAULT, "conllu")

    def parse(given: Path, found: Path) -> None:
        found.write_text(pipeline.process(given.read_text(encoding="utf-8")), encoding="utf-8")

    return file_to_file(bench, name, parse, training)


def train_udpipe(bench: Bench, bank: Treebank, model: Path) -> None:
    """Train a tagger and a parser with UDPipe's default settings."""
    from ufal.udpipe import InputFormat, Sentence, Sentences, Trainer

    bank.write(file := bench.scratch / "train.conllu")
    reader, sentences = InputFormat.newConlluInputFormat(), Sentences()
    reader.setText(file.read_text(encoding="utf-8"))
    while reader.nextSentence(sentence := Sentence()):
        sentences.append(sentence)
    parts = Trainer.NONE, Trainer.DEFAULT, Trainer.DEFAULT
    model.write_bytes(Trainer.train("morphodita_parsito", sentences, Sentences(), *parts))


def agreement(bench: Bench, grammar: Grammar, language: str) -> None:
    for place, across_phrase in ("side by side", False), ("across a phrase", True):
        share = agreement_pairs.accuracy(grammar, language, across_phrase)
        what = f"{language} subject-verb agreement, {place}"
        bench.row(what, f"{share:.2f}", "at least 0.9", share >= 0.9)
