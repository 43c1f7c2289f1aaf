"""A published model's texts under each checker, to be read side by side.

python benchmarks/entailment_steering.py [MODEL] [RECORDS]
"""

import sys
import time
import tomllib
from pathlib import Path

from beamwright import Generator

SETTINGS = {"values": {"checker": "values", "fallback": False}, "entailment": {}}


def main(model="google/flan-t5-small", count="25"):
    texts = tomllib.loads(Path(__file__).with_name("entailment_texts.toml").read_text("utf-8"))["texts"]
    records = [record for record, _ in texts][::2][: int(count)]
    generator, results = Generator.load(model, precision="int8"), {}
    for name, options in SETTINGS.items():
        generator.generate(records[:1], **options)
        start = time.process_time()
        results[name] = generator.generate(records, **options)
        print(f"{name}: {(time.process_time() - start) / len(records):.2f} CPU seconds a record")
    for at, record in enumerate(records):
        print(record)
        for name, own in results.items():
            print(f"    {name} ({own[at].way}): {own[at].text}  [{own[at].verdict}]")


if __name__ == "__main__":
    main(*sys.argv[1:])
