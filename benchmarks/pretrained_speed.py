"""Beam search against transformers and CTranslate2, on the same inputs and cores.

python benchmarks/pretrained_speed.py WORK [--inputs 64] [--beams 5 10] [--models NAME ...] [--alone 8] [--cpu-time]

WORK is a folder for CTranslate2's copies of the models. A model is one of the four in `TASKS`, or a folder from
`beamwright train webnlg --base`. Each system runs in a process of its own. A peer tries all its settings at the first
beam and its two best at the others, and its best time counts. All stop as CTranslate2 does, once the beam's number of
texts is finished. Memory is the peak above that of the imports, as Linux reports it.
pretrained_llama_cpp.py adds llama.cpp, which has no beam search.
"""

import argparse
import multiprocessing
import os
import re
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

CORES = len(os.sched_getaffinity(0))
os.environ |= {"OMP_NUM_THREADS": str(CORES), "NUMBA_NUM_THREADS": str(CORES)}
os.environ.pop("OPENBLAS_CORETYPE", None)  # Let each library detect the processor.

import pretrained_systems as systems  # noqa: E402

MARGIN = 3.0  # chosen on other sentences than these
# A setting is how many hypotheses share a batch, and how many batches run side by side.
SYSTEMS = {
    "beamwright fp32": [{}],
    "beamwright bf16": [{}],
    "beamwright int8": [{}],
    "beamwright int8 margin": [{"margin": MARGIN}],
    "ctranslate2 int8": [{"rows": rows, "workers": CORES} for rows in (40, 80, 160)] + [{"rows": 320, "workers": 1}],
    "ctranslate2 fp32": [{"rows": rows, "workers": CORES} for rows in (80, 160)] + [{"rows": 320, "workers": 1}],
    "transformers fp32": [{"rows": 80, "workers": CORES}, {"rows": 160, "workers": 1}],
    "transformers bf16": [{"rows": 80, "workers": CORES}, {"rows": 160, "workers": 1}],
}


def megabytes(kind):
    return int(re.search(rf"{kind}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measure(system, name, arguments):
    """{beam or 'alone': (inputs per second, setting, megabytes, texts)}"""
    library, precision, *_ = system.split()
    prompts, max_tokens = systems.task(name, arguments.inputs)
    imports, clock = megabytes("VmRSS"), time.process_time if arguments.cpu_time else time.perf_counter
    generate = getattr(systems, library)(name, precision, *[arguments.work] * (library == "ctranslate2"))

    def timed(inputs, beam, setting):
        options = {key: value for key, value in setting.items() if key != "rows"} | {"early_stopping": True}
        options |= {"batch": max(setting["rows"] // beam, 1)} if "rows" in setting else {}
        generate(inputs[: 2 * CORES], beam, 3, **options)
        Path("/proc/self/clear_refs").write_text("5")  # Start the peak afresh.
        start = clock()
        texts = generate(inputs, beam, max_tokens, **options)
        return len(inputs) / (clock() - start), setting, megabytes("VmHWM") - imports, texts

    results, settings = {}, SYSTEMS[system]
    if len(settings) == 1:  # A process's first run pays for fresh memory, and a peer's best is seldom its first.
        timed(prompts, arguments.beams[0], settings[0])
    for beam in arguments.beams:
        runs = sorted((timed(prompts, beam, setting) for setting in settings), key=lambda run: -run[0])
        results[beam], settings = runs[0], [run[1] for run in runs[: 1 if library == "transformers" else 2]]
    if arguments.alone:
        alone = {"rows": 1} | (settings[0] if library == "beamwright" else {"workers": 1})
        results["alone"] = timed(prompts[: arguments.alone], arguments.beams[0], alone)
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work")
    parser.add_argument("--inputs", type=int, default=64)
    parser.add_argument("--beams", type=int, nargs="+", default=[5, 10])
    parser.add_argument("--models", nargs="+", default=list(systems.TASKS)[:2])
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS))
    parser.add_argument("--alone", type=int, default=8, help="how many inputs to time one at a time")
    parser.add_argument("--cpu-time", action="store_true", help="for one core of a busy machine")
    arguments = parser.parse_args()
    for name in arguments.models:
        systems.converted(systems.weights(name), arguments.work)
        exact = None
        for system in arguments.systems:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                results = pool.submit(measure, system, name, arguments).result()
            exact = exact or results
            for beam, (rate, setting, memory, texts) in results.items():
                same = sum(map(str.__eq__, texts, exact[beam][3], strict=True))
                print(
                    f"{name} | {system} | beam {beam} | {rate:.2f} inputs/s | {memory:.0f} MB | "
                    f"{same}/{len(texts)} as the first system | {sum(map(len, texts))} characters | {setting}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
