"""Exhaustive parsing of dev500, against the baseline and against other exact parsers."""

from __future__ import annotations

import subprocess
from functools import partial

from harness import (
    CRAFT,
    PCFGRS,
    Bench,
    Result,
    dev500,
    length_curve,
    measure,
    on_one_and_two,
    seconds,
    timed,
)
from pcfgrs import Grammar, Parser, Tree, Treebank, Word

TITLE = "Parsing"

# For parse_many, logprob_many and parse.
TARGETS = {"h1v1": (70, 35, 25), "h2v2": (110, 30, 20)}
# The other parsers are slow, so they get the first sentences only.
PEER_SENTENCES = 100
PEERS = {"llncky": "Johnson's cky", "bitpar": "BitPar", "discodop": "disco-dop"}


def load(name: str) -> Grammar:
    return Grammar.load(CRAFT / f"{name}.rules", CRAFT / f"{name}.lex")


def run(bench: Bench) -> None:
    for name in TARGETS:
        kernels(bench, name)
    parser, sentences = Parser(load("h1v1"), threads=1), dev500()
    ours = seconds(lambda: [len(parser.kbest(sentence, 1000)) for sentence in sentences], 1)
    bench.fraction("1,000 best trees of each sentence, h1v1", ours, bench.baseline(), 2)
    length_curves(bench)
    factoring(bench)
    longest_sentence(bench)
    command = [*PCFGRS, "parse", "The horse raced past the barn fell."]
    start_up = min(measure(*command).seconds for _ in range(5))
    bench.row("`pcfgrs parse` on one sentence", f"{start_up:.2f} s", "about 0.5 s", start_up < 0.6)
    peers(bench)


def kernels(bench: Bench, name: str) -> None:
    parser, sentences = Parser(load(name), threads=1), dev500()
    viterbi, inside = bench.baseline(name), bench.baseline(name, "inside")

    def trees(threads: int) -> list[Tree]:
        return [best.tree for best in parser.parse_many(sentences, threads=threads)]

    batches = [
        ("`parse_many` with each tree read", trees, viterbi),
        ("`logprob_many`", lambda n: parser.logprob_many(sentences, threads=n), inside),
    ]
    for (what, call, baseline), target in zip(batches, TARGETS[name], strict=False):
        one, two = on_one_and_two(call, 11)
        bench.speedup(f"{what}, {name}", one, baseline, target)
        bench.speedup("the same on two threads, against one", two, one, 1.8)
    alone = seconds(lambda: [parser.parse(sentence) for sentence in sentences])
    bench.speedup(f"`parse`, one sentence at a time, {name}", alone, viterbi, TARGETS[name][2])


def length_curves(bench: Bench) -> None:
    """Each call's time over the cube of the length, against its value at the first length."""
    words = [word for sentence in dev500() for word in sentence if word != "."]
    craft = Grammar.from_treebank(Treebank.read(CRAFT / "train.mrg"))
    for name, grammar in (("CRAFT's default", craft), ("the built-in", Grammar.english())):
        parser = Parser(grammar, threads=1)
        calls = {
            "parse": parser.parse,
            "kbest": partial(parser.kbest, k=2),
            "consensus": parser.consensus,
            "logprob": parser.logprob,
        }
        # Under the built-in grammar, these would take minutes each.
        if grammar is craft:
            calls |= {"sample": parser.sample, "marginals": parser.marginals}
        for call, work in calls.items():
            length_curve(bench, f"`{call}`, {name} grammar", work, words)
        best, two = (seconds(partial(calls[call], words[:130]), 3) for call in ("parse", "kbest"))
        bench.fraction(f"`kbest(s, 2)` against `parse` at 130 tokens, {name} grammar", two, best, 3)


def factoring(bench: Bench) -> None:
    bank = Treebank.read(CRAFT / "train.mrg")
    sentences = [words for tree in bank[:1000] if 5 <= len(words := tree.leaves()) <= 40][:500]

    def timed(factor: str) -> float:
        parser = Parser(Grammar.mle(bank.binarize(1, 1, factor=factor)), threads=1)
        return seconds(lambda: parser.parse_many(sentences))

    bench.fraction(
        "a left-binarized grammar, against a right one", timed("left"), timed("right"), 2
    )


def longest_sentence(bench: Bench) -> None:
    known = set(load("h2v2").words)
    banks = (Treebank.read(CRAFT / name) for name in ("train.mrg", "dev.mrg"))
    words = max((tree.leaves() for bank in banks for tree in bank), key=len)
    text = " ".join(word if word in known else "UNK" for word in words)
    grammar = ["-g", CRAFT / "h2v2.rules", "--lexicon", CRAFT / "h2v2.lex"]
    done = measure(*PCFGRS, "parse", *grammar, text)
    measured = f"{done.seconds:.1f} s, {done.megabytes:,.0f} MB"
    what = f"the longest sentence ({len(words)} words), h2v2"
    bench.row(what, measured, "at most 4 GB", done.megabytes <= 4000)


def peers(bench: Bench) -> None:
    ours = exact_result()
    for program, name in PEERS.items():
        if theirs := exact_peer(bench, program):
            what = f"{PEER_SENTENCES} sentences, h1v1, against {name} ({theirs.seconds:.1f} s)"
            bench.speedup(what, ours.seconds, theirs.seconds)
    if bench.peers:
        grammar = load("h1v1")
        against_nltk(bench, grammar, Parser(grammar, threads=1))


def exact_result() -> Result:
    """Our side of the comparison with other exact parsers."""
    parser, sentences = Parser(load("h1v1"), threads=1), dev500()[:PEER_SENTENCES]
    elapsed = seconds(lambda: [best.tree for best in parser.parse_many(sentences)])
    return Result(sum(map(len, sentences)), elapsed)


def exact_peer(bench: Bench, program: str) -> Result | None:
    """Another exact parser's time, less that of loading. If it is absent, a row says so."""
    if not (path := bench.peer(program)):
        return None
    grammar, sentences = load("h1v1"), dev500()[:PEER_SENTENCES]
    rules, lexicon = CRAFT / "h1v1.rules", CRAFT / "h1v1.lex"
    # Johnson's parser spells a word as _word_ in rules; numbers keep all words plain ASCII.
    numbers = {word: str(number) for number, word in enumerate(grammar.words)}
    johnson = bench.written("johnson.lt", johnson_rules(grammar, numbers))
    spell, arguments = {
        "llncky": (lambda s: " ".join(map(numbers.get, s)), lambda text: [text, johnson]),
        "bitpar": (
            lambda s: "\n".join(s) + "\n",
            lambda text: ["-q", "-v", "-s", "ROOT", rules, lexicon, text],
        ),
        "discodop": (
            " ".join,
            lambda text: ["parser", "--simple", "-s", "ROOT", rules, lexicon, text],
        ),
    }[program]
    times = []
    for part in (sentences, sentences[:0]):
        text = bench.written("sentences.txt", [spell(sentence) for sentence in part])
        command = [path, *arguments(text)]
        done, elapsed = timed(
            partial(subprocess.run, command, capture_output=True, check=bool(part))
        )
        times.append(elapsed)
        if done.stdout.count(b"(ROOT") < len(part):
            raise RuntimeError(f"{program} did not parse every sentence")
    return Result(sum(map(len, sentences)), times[0] - times[1])


def against_nltk(bench: Bench, grammar: Grammar, parser: Parser) -> None:
    try:
        from nltk import ViterbiParser
    except ImportError:
        bench.row("NLTK", "not installed")
        return
    short = [sentence for sentence in dev500() if len(sentence) <= 8][:3]
    viterbi = ViterbiParser(grammar.to_nltk(), max_time=None)
    theirs = seconds(lambda: [next(viterbi.parse(sentence)) for sentence in short], 1)
    ours = seconds(lambda: parser.parse_many(short))
    bench.speedup(f"3 sentences of up to 8 words, against NLTK ({theirs:.1f} s)", ours, theirs)


def johnson_rules(grammar: Grammar, numbers: dict[str, str]) -> list[str]:
    rules = sorted(grammar.rules, key=lambda rule: rule.lhs != grammar.start)
    return [
        f"{prob!r} {lhs} --> "
        + " ".join(f"_{numbers[x]}_" if isinstance(x, Word) else x for x in rhs)
        for lhs, rhs, prob in rules
    ]
