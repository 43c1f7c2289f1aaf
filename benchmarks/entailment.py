"""How well the entailment checker agrees with people's ratings, and how many spoiled sentences it catches.

    python benchmarks/entailment.py DATA [--tune | THRESHOLD]

DATA holds rated/ and rel2text/. --tune scores a range of thresholds on validation data alone: the rated records whose
id divides by 4, and Rel2Text's validation split.
"""

import json
import re
import sys
import tomllib
from pathlib import Path
from random import Random
from statistics import fmean

from beamwright.checking.entailment.checker import EntailmentChecker
from beamwright.records import as_row
from beamwright.text.schema import Schema

BAD_UNDER, GOOD_FROM = 65, 92  # a WebNLG text's lowest rating
THRESHOLDS = 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9
SPOILINGS = "swapped", "other_relation", "negated", "invented"


def lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def record(line):
    return as_row(line.get("record") or " && ".join(line["triples"])).record


def balanced_accuracy(truths, answers):
    pairs = list(zip(truths, answers, strict=True))
    return fmean(fmean(answer == truth for truth, answer in pairs if truth == side) for side in (True, False))


def quintd(rated, verdicts):
    """Omissions are no errors here. An unverified span counts as any other."""
    marked = [
        {at for s in line["people"] if s["kind"] != "other" for at in range(s["start"], s["start"] + len(s["text"]))}
        for line in rated
    ]
    found = [{at for span in verdict.unsupported for at in range(span.start, span.end)} for verdict in verdicts]
    shared = sum(len(theirs & ours) for theirs, ours in zip(marked, found, strict=True))
    f1 = 2 * shared / sum(map(len, [*marked, *found]))
    return f"{balanced_accuracy(map(bool, marked), map(bool, found)):.3f} / {f1:.3f}"


def lowest_rating(line):
    return min(line["correctness"], line["coverage"], line["relevance"])


def webnlg(rated, verdicts):
    good = [lowest_rating(line) >= GOOD_FROM for line in rated]
    by_side = ([one for one, own in zip(verdicts, good, strict=True) if own == side] for side in (True, False))
    shares = "of good texts {}, of bad ones {}".format(*(passing(None, side) for side in by_side))
    return f"{balanced_accuracy(good, [verdict.faithful for verdict in verdicts]):.3f} ({shares})"


def rated_sets(data, tuning):
    for name, score in ("quintd-wikidata", quintd), ("quintd-gsmarena", quintd), ("webnlg2020", webnlg):
        rated = [line for line in lines(data / f"rated/{name}.jsonl") if (line["id"] % 4 == 0) == tuning]
        if score is webnlg:
            rated = [line for line in rated if not BAD_UNDER <= lowest_rating(line) < GOOD_FROM]
        yield name, score, rated, [(record(line), line["text"]) for line in rated]


def passing(_, verdicts):
    return f"{fmean(verdict.faithful for verdict in verdicts):.1%} pass"


def validation_sentences(data):
    """Rel2Text's validation sentences that name both ends of their triple, true and spoiled as the test split is."""
    triples, wordings = [], []
    for line in lines(data / "rel2text/dev.jsonl"):
        subject, relation, value = line["triples"][0].split(" | ", 2)
        wording = line["text"].replace(subject, "{0}", 1).replace(value, "{1}", 1)
        if "{0}" in wording and "{1}" in wording:
            triples.append((record(line), subject, value))
            wordings.append((relation, wording))
    random = Random(0)
    others = [random.choice([one for one in wordings if one[0] != relation]) for relation, _ in wordings]
    for name, own, order in ("true", wordings, 1), ("swapped", wordings, -1), ("other_relation", others, 1):
        pairs = zip(triples, own, strict=True)
        yield (
            f"rel2text {name}",
            passing,
            None,
            [(one, text.format(*ends[::order])) for (one, *ends), (_, text) in pairs],
        )


def tune(checker, data):
    for name, score, rated, pairs in (*rated_sets(data, tuning=True), *validation_sentences(data)):
        read = list(zip(pairs, checker.read(checker.model, pairs), strict=True))
        for checker.threshold in THRESHOLDS:
            print(name, checker.threshold, score(rated, [checker.verdict(*pair, *one) for pair, one in read]))


def measure(checker, data):
    for tuning in (True, False):
        for name, score, rated, pairs in rated_sets(data, tuning):
            verdicts = checker.check(*zip(*pairs, strict=True))
            print(name, "id % 4 == 0" if tuning else "the others", f"({len(rated)} texts):", score(rated, verdicts))
    spoiled = lines(data / "rel2text/test-spoiled.jsonl")
    for kind in ("true", *SPOILINGS):
        own = [line for line in spoiled if kind in line]
        verdicts = checker.check([*map(record, own)], [line[kind] for line in own])
        print(f"rel2text {kind} ({len(own)} texts):", passing(own, verdicts))
    new = tomllib.loads(Path(__file__).with_name("entailment_texts.toml").read_text("utf-8"))["texts"]
    for side, kind in enumerate(("true", "false"), 1):
        texts = [re.sub(r"\[(.*?)\|(.*?)\]", rf"\{side}", text) for _, text in new]
        verdicts = checker.check([as_row(given).record for given, _ in new], texts)
        print(f"new domains, {kind} ({len(new)} texts): {fmean(verdict.faithful for verdict in verdicts):.0%} pass")
        for text, verdict in zip(texts, verdicts, strict=True):
            if verdict.faithful != (kind == "true"):
                print(f"    {text}\n        {verdict}")


if __name__ == "__main__":
    _, folder, *option = sys.argv
    entailment = EntailmentChecker.load(None, Schema(), None)
    if option == ["--tune"]:
        tune(entailment, Path(folder))
    else:
        entailment.threshold = float(*option or [entailment.threshold])
        measure(entailment, Path(folder))
