"""Fine-tuning a Hugging Face model to speak records."""

from collections.abc import Sequence
from dataclasses import replace

from beamwright.checking.values import optional_words
from beamwright.fitting import Run
from beamwright.generator.pretrained_voice import PretrainedSpec, PretrainedVoice
from beamwright.limits import MAX_TOKENS
from beamwright.models.pretrained.finetuning import finetune, schedule_for
from beamwright.models.pretrained.loading import load
from beamwright.models.pretrained.model import LanguageModel
from beamwright.text.learning import Pair
from beamwright.text.schema import Schema


def train_pretrained(
    schema: Schema, pairs: Sequence[Pair], valid_pairs: Sequence[Pair], run: Run, base: str, epochs: int | None = None
) -> PretrainedVoice:
    model = LanguageModel(*load(base, run.device))
    spoken, valid = ([(schema.frame(record).record, text) for record, text in part] for part in (pairs, valid_pairs))
    longest = finetune(model, spoken, valid, schedule_for(model, len(pairs), epochs), run)
    max_tokens = min(max(longest, min(longest * 5 // 4, model.context // 2)), MAX_TOKENS)
    return PretrainedVoice(model, _describe(schema, spoken, max_tokens))


def _describe(schema: Schema, pairs: Sequence[Pair], max_tokens: int) -> PretrainedSpec:
    """A pretrained model can say any slot and any value, so its schema is open."""
    slots = {
        key: replace(slot, use="mixed") if slot.use in ("paraphrased", "banded") else slot
        for key, slot in schema.slots.items()
    }
    return PretrainedSpec(replace(schema, slots=slots, closed=False, conditions=[]), max_tokens, optional_words(pairs))
