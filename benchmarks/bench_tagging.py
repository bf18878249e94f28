"""Accuracy and speed of the maximum-entropy toolkit, beside OpenNLP and CRFsuite.

The ppattach and CoNLL-2000 corpora are looked for under NLTK_DATA.
"""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from harness import CRAFT, HERE, Bench, Result, seconds, timed
from pcfgrs import MaxEnt, Tagger, Treebank
from pcfgrs.formats.events import read_events
from pcfgrs.formats.tagged import read_tagged

TITLE = "Maximum entropy and tagging"

Corpus = list[list[tuple[str, str]]]

OPENNLP_CUTOFF = 5
# Where Debian's opennlp keeps it.
OPENNLP_JAR = Path(os.environ.get("OPENNLP_JAR", "/usr/share/java/opennlp-tools.jar"))


def run(bench: Bench) -> None:
    train, dev = tagged("train"), tagged("dev")
    words = [[word for word, _ in sentence] for sentence in dev]

    tagger, training = timed(lambda: Tagger.train(train, threads=1))
    scores = tagger.evaluate(dev)
    bench.row("default tagger, training on CRAFT", f"{training:.2f} s")
    percent(bench, "default tagger, CRAFT dev", scores.accuracy, 97.9)
    percent(bench, "default tagger, unknown words", scores.unknown_accuracy, 94)
    tagger.save(bench.scratch / "tagger.pcfgrs")
    loading = seconds(lambda: Tagger.load(bench.scratch / "tagger.pcfgrs"))
    bench.row("default tagger, loading", f"{1000 * loading:.0f} ms")
    tagging = tagging_result(tagger).seconds
    bench.row("tagging, one thread", f"{scores.tokens / tagging:,.0f} tokens a second")
    bench.speedup("tagging, two threads", seconds(lambda: tagger.tag_many(words, 2)), tagging)

    for name, label, target in (("gis", "GIS", 97.7), ("lbfgs", "L-BFGS", None)):
        tagger, took = timed(partial(Tagger.train, train, algorithm=name))
        what = f"{label} tagger ({took:.1f} s on every core), CRAFT dev"
        percent(bench, what, tagger.evaluate(dev).accuracy, target)
        one, two = (
            seconds(partial(Tagger.train, train, threads, algorithm=name, iterations=20), 1)
            - seconds(partial(Tagger.train, train, threads, algorithm=name, iterations=0), 1)
            for threads in (1, 2)
        )
        bench.speedup(f"20 {label} iterations, two threads", two, one)
    classic = Tagger.train(train, preset="classic")
    percent(bench, "classic tagger, CRAFT dev", classic.evaluate(dev).accuracy)

    other_tasks(bench)
    beside_opennlp(bench, train, dev)
    beside_crfsuite(bench, train, words, tagging)


def tagged(part: str) -> Corpus:
    return [tree.pos() for tree in Treebank.read(CRAFT / f"{part}.mrg")]


def tagging_result(tagger: Tagger) -> Result:
    """A tagger's time on one thread, and its accuracy, on CRAFT dev."""
    dev = tagged("dev")
    words = [[word for word, _ in sentence] for sentence in dev]
    scores, elapsed = tagger.evaluate(dev), seconds(lambda: tagger.tag_many(words, threads=1))
    return Result(scores.tokens, elapsed, scores.accuracy)


def percent(bench: Bench, what: str, score: float, target: float | None = None) -> None:
    goal = () if target is None else (f"at least {target}%", score >= target)
    bench.row(what, f"{score:.2f}%", *goal)


def other_tasks(bench: Bench) -> None:
    if folder := nltk_corpus(bench, "ppattach"):
        model = MaxEnt.train(attachments(folder / "training"), "gis")
        for part, target in (("devset", None), ("test", 83.7)):
            accuracy = model.evaluate(attachments(folder / part)).accuracy
            percent(bench, f"ppattach by GIS, {part}", accuracy, target)
    if folder := nltk_corpus(bench, "conll2000"):
        chunker = Tagger.train(read_tagged(folder / "train.txt"), preset="chunk")
        scores = chunker.evaluate(read_tagged(folder / "test.txt"))
        percent(bench, "CoNLL-2000 chunking, F1", scores.f1, 92.5)


def nltk_corpus(bench: Bench, name: str) -> Path | None:
    for root in filter(None, os.environ.get("NLTK_DATA", "").split(os.pathsep)):
        if (folder := Path(root, "corpora", name)).is_dir():
            return folder
    bench.row(name, "absent from NLTK_DATA")
    return None


def attachments(path: Path) -> Iterator[tuple[list[str], str]]:
    """A bias, the four head words, and the seven combinations of the preposition with others."""
    for line in path.read_text(encoding="utf-8").splitlines():
        _, *words, outcome = line.split()
        heads = dict(zip("vnpm", words, strict=True))
        groups = ["v", "n", "p", "m", "vp", "np", "pm", "vnp", "vpm", "npm", "vnpm"]
        yield ["bias", *(f"{g}={' '.join(heads[h] for h in g)}" for g in groups)], outcome


def beside_opennlp(bench: Bench, train: Corpus, dev: Corpus) -> None:
    """One training run of OpenNLP serves both comparisons: as a whole, and its iterations."""
    if not (opennlp := bench.peer("opennlp")):
        return
    # OpenNLP would split a word at any Unicode space.
    train, dev = (
        [[(re.sub(r"\s", "~", word), tag) for word, tag in sentence] for sentence in corpus]
        for corpus in (train, dev)
    )
    text, settings, model = (bench.scratch / name for name in ("train.pos", "gis.txt", "pos.bin"))
    text.write_text("".join(" ".join(map("_".join, s)) + "\n" for s in train), encoding="utf-8")
    settings.write_text(f"Algorithm=MAXENT\nIterations=100\nCutoff={OPENNLP_CUTOFF}\nThreads=1\n")
    java = {**os.environ, "JAVA_TOOL_OPTIONS": "-XX:+UseSerialGC -Xmx4g -Dfile.encoding=UTF-8"}
    options = ["-lang", "en", "-encoding", "UTF-8", "-params", settings, "-model", model]
    command = [opennlp, "POSTaggerTrainer", "-data", text, *options]
    start = time.perf_counter()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=java, text=True
    ) as trainer:
        log = [(line.strip(), time.perf_counter()) for line in trainer.stdout]
    whole = time.perf_counter() - start
    if trainer.returncode:
        raise RuntimeError("\n".join(line for line, _ in log))
    began = next(at for line, at in log if line.startswith("Performing 100 iterations"))
    last, ended = next((line, at) for line, at in log if line.startswith("100:"))
    bench.row("OpenNLP, training", f"{whole:.1f} s, of which iterations {ended - began:.1f} s")

    ours = seconds(lambda: Tagger.train(read_tagged(text), 1).save(bench.scratch / "ours"), 2)
    bench.speedup("default training, file to saved model, against OpenNLP", ours, whole, 10)

    plain = "".join(" ".join(word for word, _ in sentence) + "\n" for sentence in dev)
    output = subprocess.run(
        [opennlp, "POSTagger", model],
        input=plain.encode(),
        capture_output=True,
        env=java,
        check=True,
    )
    guesses = [token.rpartition("_")[2] for token in output.stdout.decode().split()]
    gold = [tag for sentence in dev for _, tag in sentence]
    right = sum(guess == tag for guess, tag in zip(guesses, gold, strict=True))
    percent(bench, "OpenNLP, CRAFT dev", 100 * right / len(gold))

    if not (OPENNLP_JAR.is_file() and shutil.which("javac")):
        bench.row("GIS on OpenNLP's events", "needs a JDK, and opennlp-tools.jar in OPENNLP_JAR")
        return
    dumped = bench.scratch / "pos.events"
    subprocess.run(["java", "-cp", OPENNLP_JAR, HERE / "PosEvents.java", text, dumped], check=True)
    # OpenNLP's cutoff counts predicates, not features.
    counts = Counter(name for predicates, _ in read_events(dumped) for name in predicates)
    frequent = {name: name for name, count in counts.items() if count >= OPENNLP_CUTOFF}
    events = [([frequent[p] for p in ps if p in frequent], tag) for ps, tag in read_events(dumped)]
    gis, ours = timed(lambda: MaxEnt.train(events, "gis", 100, threads=1))
    what = "100 GIS iterations on OpenNLP's events, with our indexing and without theirs"
    bench.speedup(what, ours, ended - began, 4)
    theirs = float(re.search(r"loglikelihood=(\S+)", last)[1])
    ours = gis.report.loglik[99]
    same = abs(ours / theirs - 1) < 1e-6
    bench.row("log-likelihood at the last iteration", f"{ours:.3f}", f"{theirs:.3f}", same)


def crf_features(words: list[str]) -> list[list[str]]:
    """The word and its neighbours, affixes, and three flags."""
    padded = ["<s>", "<s>", *words, "</s>", "</s>"]
    items = []
    for at, word in enumerate(words):
        item = [f"w{offset}={padded[at + offset]}" for offset in range(5)]
        for length in range(1, min(len(word), 4) + 1):
            item += (f"p={word[:length]}", f"s={word[-length:]}")
        if word != word.lower():
            item.append("upper")
        if any(map(str.isdigit, word)):
            item.append("digit")
        if "-" in word:
            item.append("hyphen")
        items.append(item)
    return items


def beside_crfsuite(bench: Bench, train: Corpus, words: list[list[str]], ours: float) -> None:
    """Tagging speed depends on the model's features, not on its weights: one iteration will do."""
    if not bench.peers or not find_spec("pycrfsuite"):
        bench.row("python-crfsuite", "not installed" if bench.peers else "not run")
        return
    import pycrfsuite

    trainer = pycrfsuite.Trainer("lbfgs", {"c2": 0.1, "max_iterations": 1}, verbose=False)
    for sentence in train:
        trainer.append(crf_features([word for word, _ in sentence]), [tag for _, tag in sentence])
    trainer.train(str(bench.scratch / "pos.crfsuite"))
    crf = pycrfsuite.Tagger()
    crf.open(str(bench.scratch / "pos.crfsuite"))
    theirs = seconds(lambda: [crf.tag(crf_features(sentence)) for sentence in words], 3)
    prepared = [pycrfsuite.ItemSequence(crf_features(sentence)) for sentence in words]
    decoding = seconds(lambda: [crf.tag(items) for items in prepared], 3)
    tokens = sum(map(len, words))
    what = "CRFsuite, tagging (every feature, but one training iteration: not converged)"
    bench.row(what, f"{tokens / theirs:,.0f} tokens a second")
    bench.speedup("tagging against CRFsuite, from words to tags", ours, theirs, 2)
    bench.speedup("the same, with CRFsuite's features made beforehand", ours, decoding)
