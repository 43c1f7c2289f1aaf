"""Opening a model folder of format 1, which holds a recurrent model's checker inside the model."""

import json
import warnings
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from safetensors.torch import load_file

from beamwright.checking.learned.checker import LearnedChecker
from beamwright.checking.learned.lexicon import Lexicon, Rule
from beamwright.checking.learned.mentions import Labels, MentionFinder
from beamwright.generator.recurrent_voice import RecurrentSpec, RecurrentVoice
from beamwright.generator.voice import Voice, voice_class
from beamwright.text.conditions import Condition
from beamwright.text.mentions import phrase
from beamwright.text.phrases import START, STOP
from beamwright.text.schema import placeholder_for, readable
from beamwright.text.tokens import END, SENTENCE_ENDS, bare

_DATE_FIELDS = {"{day}": "d", "{month}": "M", "%d": "dd", "%m": "MM", "%B": "MMMM", "%b": "MMM", "%Y": "y"}


def open_parts(part: Path, kind: str, device: str | None, precision: str | None) -> tuple[Voice, LearnedChecker | None]:
    if kind not in ("recurrent", "pretrained"):
        return voice_class(kind).load(part, device, precision), None
    spec = json.loads((part / "description.json").read_bytes())
    for slot in spec["schema"]["slots"].values():
        slot["spelling"] = _spelling(slot.get("spelling", ""))
    if kind == "pretrained":
        pretrained: Any = voice_class(kind)
        return pretrained.described(spec, part, device, precision), None
    spec["schema"]["grammar"] = {
        "language": "en" if spec["surface"]["a_an"] else "",
        "keeps_case": [placeholder_for(key) for key in spec["schema"]["slots"]],
    }
    spec["consensus"], stored = spec.get("forecast"), spec["lexicon"]
    for column, value in stored.get("unchecked", ()):
        spec["schema"]["slots"][column].setdefault("silent", []).append(value)
    tensors = {
        name.replace("forecast.", "consensus."): one for name, one in load_file(part / "weights.safetensors").items()
    }
    network = {
        name.removeprefix("checker."): tensors.pop(name) for name in list(tensors) if name.startswith("checker.")
    }
    voice = RecurrentVoice.holding(TypeAdapter(RecurrentSpec).validate_python(spec), tensors, device, precision)
    labels = TypeAdapter(Labels).validate_python({**stored, "words": spec["words"]})
    lexicon = _lexicon(voice, labels, stored)
    voice.schema.conditions = sorted({condition for rule in lexicon.rules.values() for condition in rule.when})
    warnings.warn(
        f"{part.parent} was trained by an earlier Beamwright, so some of its wording cannot be judged and is marked "
        "unverified: training it again mends that",
        stacklevel=2,
    )
    finder = MentionFinder.holding(labels, network, device) if labels.labels else None
    return voice, LearnedChecker(voice.schema, lexicon, finder)


def _spelling(old: str) -> dict[str, Any]:
    if old == "whole":
        return {"decimals": 0}
    for field, pattern in _DATE_FIELDS.items():
        old = old.replace(field, pattern)
    return {"date": old}


def _lexicon(voice: RecurrentVoice, labels: Labels, stored: dict[str, Any]) -> Lexicon:
    """No conditions were learned, so only words that can claim nothing, or that name a column, are accounted for."""
    schema, language, words = voice.schema, voice.schema.grammar.known, list(map(bare, voice.words.entries))
    lexicon = Lexicon(partial=True, repeatable=set(stored["repeatable"]))
    pairs = [divmod(pair, len(words)) for pair in voice.known_pairs.tolist()]
    for first, second in pairs:
        opens, closes = (at == END or words[at] in SENTENCE_ENDS for at in (first, second))
        lexicon.contexts.add(f"{START if opens else words[first]} {STOP if closes else words[second]}")
        if words[first][0] == "<" and (voice.words.entries[second] != words[second] or len(words[second]) == 1):
            lexicon.words.add(words[second])  # a unit
    lexicon.words.update(language.small_words, language.neutral, *stored["habitual"].values())
    lexicon.words.update(word for word in words if not word[0].isalnum())
    spoken = {key: slot for key, slot in schema.slots.items() if slot.use != "unspoken"}
    names = {key: set(phrase(readable(slot.name))) - lexicon.words for key, slot in spoken.items()}
    for key, own in names.items():
        for word in own.difference(*(names[other] for other in names if other != key)):
            lexicon.words.add(word)
            lexicon.rules[word] = Rule((Condition(key, "given"),), sure=False)
            if spoken[key].use == "copied" and not spoken[key].worded:
                lexicon.beside[word] = placeholder_for(key)
    lexicon.rules |= {word: Rule((Condition(key, "given"),)) for key, word in labels.signatures.items()}
    lexicon.values = {word: word for word in stored["guarded"] if word not in labels.signatures.values()}
    return lexicon
