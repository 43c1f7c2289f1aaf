"""Tiny hand-written models, and plain one-record searches to test the engine against."""

import heapq
import itertools
import math

import numpy as np

from beamwright.search import Problem, Step

END = 0


class Markov:
    """tables[input][previous token] gives the next token's probabilities. A text starts after END."""

    def __init__(self, tables, row_budget=10**9, costs=None):
        with np.errstate(divide="ignore"):
            self.tables = np.log(np.array(tables, float))
        self.row_budget, self.costs = row_budget, costs
        self.prefixes, self.released = [], set()

    def start(self, width, asked=None):
        return self._rows([(source, ()) for source in range(len(self.tables))], width, asked)

    def step(self, rows, tokens, width, asked=None):
        assert self.released.isdisjoint(rows.tolist()) and END not in tokens
        pairs = zip((self.prefixes[row] for row in rows), tokens.tolist(), strict=True)
        return self._rows([(source, (*prefix, token)) for (source, prefix), token in pairs], width, asked)

    def release(self, rows):
        assert self.released.isdisjoint(rows.tolist())
        self.released.update(rows.tolist())

    def _rows(self, prefixes, width, asked):
        rows = np.arange(len(prefixes)) + len(self.prefixes)
        self.prefixes += prefixes
        last = [prefix[-1] if prefix else END for _, prefix in prefixes]
        scores = np.pad(self.tables[[s for s, _ in prefixes], last], ((0, 0), (0, width)), constant_values=-np.inf)
        tokens = np.argsort(-scores, 1, kind="stable")[:, :width]
        tokens = tokens if asked is None else np.hstack([tokens, asked])
        costs = (0.0, 0.0) if self.costs is None else self.costs[:, last]
        return Step(rows, tokens, np.take_along_axis(scores, tokens, 1), tokens == END, *costs)

    def problem(self, seeds=None):
        inputs = range(len(self.tables))
        return Problem(self, inputs, seeds or inputs, lambda _, tokens: "".join(".abcdefgh"[t] for t in tokens))


def random_tables(seed, inputs=3, size=4):
    return np.random.default_rng(seed).dirichlet(np.ones(size), (inputs, size))


def log_prob(table, tokens):
    return sum(math.log(table[before][token]) for before, token in itertools.pairwise((END, *tokens)))


def is_done(tokens, limit):
    return tokens[-1:] == (END,) or len(tokens) == limit


def extensions(table, tokens, count):
    best = np.argsort(-table[tokens[-1] if tokens else END], kind="stable")[:count]
    return [(*tokens, int(token)) for token in best]


def all_texts(table, limit, tokens=()):
    if is_done(tokens, limit):
        return [tokens]
    return [text for longer in extensions(table, tokens, len(table)) for text in all_texts(table, limit, longer)]


def greedy(table, limit, tokens=()):
    while not is_done(tokens, limit):
        (tokens,) = extensions(table, tokens, 1)
    return tokens


def plain_beam(table, size, limit, exponent=0.0, steps=(), judge=None):
    """The final beam, and every roll-out on the way."""

    def score(tokens):
        return log_prob(table, tokens) / (len(tokens) + 1) ** exponent

    beam, rollouts = [()], []
    for step in range(limit):
        candidates = [c for t in beam for c in ([t] if is_done(t, limit) else extensions(table, t, size))]
        if step in steps:
            ends = {tokens: greedy(table, limit, tokens) for tokens in candidates}
            rollouts += ends.values()
            candidates.sort(key=lambda tokens: (judge(ends[tokens]), log_prob(table, ends[tokens])), reverse=True)
        else:
            candidates.sort(key=score, reverse=True)
        beam = candidates[:size]
        if all(is_done(tokens, limit) for tokens in beam):
            break
    return sorted(beam, key=score, reverse=True), rollouts


def plain_best_first(table, costs, width, count, limit, queue_limit):
    """One node at a time, with every child in the queue. If no text is finished, the best prefixes."""
    order = itertools.count()
    queue, finished, size = [(0.0, next(order), (), 0.0)], [], 1

    def scored(tokens, total):
        left = costs[1][(END, *tokens)[-2]] if tokens[-1] == END else 0
        return (total - left) / (len(tokens) + 1e-7), tokens

    while queue and (size <= queue_limit or not queue[0][2]) and len(finished) < count:
        _, _, tokens, total = heapq.heappop(queue)
        if tokens and is_done(tokens, limit):
            finished.append(scored(tokens, total))
            continue
        last = tokens[-1] if tokens else END
        for child in extensions(table, tokens, width):
            more = total + math.log10(table[last][child[-1]]) - costs[0][last]
            heapq.heappush(queue, (-more / (len(child) + 1e-7), next(order), child, more))
        size += width - 1
    return sorted(finished or [scored(*entry[2:]) for entry in heapq.nsmallest(count, queue)], reverse=True)
