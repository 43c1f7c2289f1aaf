"""What a writer model is asked."""

from collections.abc import Sequence


def fact_prompt(subject: str, label: str, value: str) -> str:
    return f"Describe: {subject} | {label} | {value}"


def person_prompt(name: str, labels: Sequence[str]) -> str:
    return f"A table lists {name} with {', '.join(labels)}. Is {name} a person?"


_EXAMPLES = {
    fact_prompt("It", "top speed", "210 km/h"): "It has a top speed of 210 km/h.",
    fact_prompt("It", "director", "Sofia Marin"): "It was directed by Sofia Marin.",
    fact_prompt("It", "bedrooms", "3"): "It has 3 bedrooms.",
    fact_prompt("It", "garden", "yes"): "It has a garden.",
    fact_prompt("It", "capital", "Lima"): "Its capital is Lima.",
    person_prompt("Ana Reyes", ["age", "team"]): "yes",
    person_prompt("Mill House", ["rooms", "price"]): "no",
    fact_prompt("It", "waterproof", "yes"): "It is waterproof.",
    fact_prompt("It", "release year", "2015"): "It was released in 2015.",
}
WORKED_EXAMPLES = "Answer the last request as the others are answered.\n\n" + "".join(
    f"{prompt}\n{answer}\n\n" for prompt, answer in _EXAMPLES.items()
)
