"""Passages about invented records, of kinds that the corpora lack: products, homes, trips, people."""

import re
from random import Random

from beamwright.training.entailment.composing import Phrase
from beamwright.training.entailment.describing import SIZES, Subject, any_slot, describe, written
from beamwright.training.entailment.passages import Claim, Passage
from beamwright.training.entailment.wording import WORDING, expand


def invented(random: Random, subject: str | None = None) -> Passage:
    """A record of one of the topics in `wording.toml`."""
    topic = random.choice(WORDING["topics"])
    phrases = [_invented_fact(slots, values, wordings, random) for slots, values, wordings in topic["facts"]]
    phrases += [_invented_measure(random) for _ in range(6 if topic.get("measured") else 0)]
    for verb, flag in WORDING["flags"].items():
        for thing in random.sample(things := topic.get(verb, "").split("|"), min(2, len(things))):
            if thing:
                phrases.append(_invented_flag(thing, flag, random))
    phrases = list({phrase.claims[0].slot: phrase for phrase in phrases}.values())
    random.shuffle(phrases)
    count, noun = random.choice(SIZES[:3] if subject else SIZES), expand(topic["nouns"], random) or None
    kind = None
    if not noun or random.random() < 0.6:
        kind = _invented_fact(
            topic.get("kind_slots", "type|category|kind|instance of"), topic["kinds"], "{}", random, plain=True
        )
    name = subject or (expand(topic["name"], random) if random.random() < 0.88 else None)
    spare = [phrase.claims[0] for phrase in phrases[count:]]
    triples = name is not None and (bool(subject) or random.random() < 0.2)
    described = Subject(name, triples, noun, kind, topic["name"] == "@person", topic["name_slots"])
    return describe(random, described, phrases[:count], spare)


def _invented_fact(slots: str, values: str, wordings: str, random: Random, plain: bool = False) -> Phrase:
    slot = expand(slots, random)
    value, _, worded = expand(values, random).partition(">")
    pairs = [expand(values, random).partition(">") for _ in range(3)]
    others = tuple(other for other, _, said in pairs if (said or other) != (worded or value))
    general = not plain and "_" not in slot and not worded and random.random() < 0.1
    wording = any_slot(slot, random) if general else expand(wordings, random)
    return Phrase([Claim(slot, value, others=others)], wording, [worded or written(value, random)])


def _invented_measure(random: Random) -> Phrase:
    part, unit = expand("@part", random), expand("mm|cm|inches", random)
    measure, adjectives = random.choice(list(WORDING["measures"].items()))
    wordings = f"{{its}} {part} is {{}} {unit} ({adjectives})|has a {part} {{}} {unit} ({adjectives}|in {measure})"
    return _invented_fact(f"{part}_{measure}_{unit}", "2..90|2..90.1..9", wordings, random)


def _invented_flag(thing: str, flag: dict[str, str], random: Random) -> Phrase:
    name, _, worded = thing.partition(">")
    truth = random.choice(["yes", "no"])
    slot = expand(flag["slots"], random).replace("X", re.sub("^an? ", "", name))
    wording = re.sub(r"\bno an? ", "no ", expand(flag[truth], random).replace("X", worded or name))
    value = random.choice([truth] * 4 + [str(truth == "yes"), truth[0].upper()])
    return Phrase([Claim(slot, value)], wording, [])
