"""Slips that every part of the package meets: each is an InputError that names its cause."""

import pickle

import pandas as pd
import pytest

from pcfgrs import (
    Grammar,
    IncrementalParser,
    InputError,
    Parser,
    PcfgrsWarning,
    Tree,
    Treebank,
    evaluate,
)

GRAMMAR = Grammar.from_string("S -> S S [0.4] | 'a' [0.6]")
PARSER, READER = Parser(GRAMMAR), IncrementalParser(GRAMMAR)
BANK = Treebank(["(S (N owls) (V hoot))"])
UNDECODED = b"caf\xe9".decode(errors="surrogateescape")


@pytest.mark.parametrize(
    "call",
    [
        lambda: PARSER.parse(f"a {UNDECODED}"),
        lambda: PARSER.parse_many([["a", UNDECODED]]),
        lambda: PARSER.parse([("a", UNDECODED)]),
        lambda: READER.metrics(UNDECODED),
        lambda: READER.start().advance(UNDECODED),
        lambda: Tree(UNDECODED, ["a"]),
        lambda: Tree("S", [UNDECODED]),
        lambda: Tree.from_string(f"(S {UNDECODED})"),
        lambda: Treebank.from_string(f"(S {UNDECODED})"),
    ],
)
def test_a_lone_surrogate(call):
    with pytest.raises(InputError, match="not valid Unicode"):
        call()


@pytest.mark.parametrize("call", [Grammar.load, GRAMMAR.save, Treebank.read, BANK.write])
@pytest.mark.parametrize("path", [None, 3])
def test_a_path_that_is_none(call, path):
    with pytest.raises(InputError, match="expected a path"):
        call(path)


@pytest.mark.parametrize("read", [Grammar.load, Treebank.read])
def test_a_missing_file_is_both_our_error_and_pythons(read, tmp_path):
    with pytest.raises(InputError) as caught:
        read(tmp_path / "absent")
    again = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(again, FileNotFoundError)
    assert str(again) == f"{tmp_path / 'absent'}: no such file"


def test_the_column_names_of_a_table_are_not_parsed():
    with pytest.raises(InputError, match="column of text"):
        PARSER.parse_many(pd.DataFrame({"a": ["a a"]}))


def test_scoring_needs_gold_trees():
    with pytest.raises(InputError, match="gold"):
        evaluate(None, BANK)


def test_saving_as_text_warns_that_unknown_words_are_lost(tmp_path):
    with pytest.warns(PcfgrsWarning, match="unknown words"):
        Grammar.from_treebank(BANK).save(tmp_path / "owls.pcfg")


def test_commands_name_remedies_that_are_commands(cli, tmp_path):
    (tmp_path / "half.pcfg").write_text("S -> a [0.25] | b [0.25]")
    message = cli("entropy", "-g", "half.pcfg", status=1).stderr
    assert "--normalize" in message and "--to conditioned" in message and "()" not in message
    cli("grammar", "half.pcfg", "--to", "conditioned", "-o", "whole.pcfg")
    for options in (["whole.pcfg"], ["half.pcfg", "--normalize"]):
        assert cli("entropy", "-g", *options).stdout.splitlines()[1].startswith("S\t1.0\t")


def test_a_sentence_without_quotes_draws_a_note(cli, tmp_path):
    GRAMMAR.save(tmp_path / "a.pcfg")
    assert "put quotes around" in cli("parse", "-g", "a.pcfg", "a", "a", "a").stderr
