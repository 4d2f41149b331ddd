"""PyKEEN's ComplEx, trained for a given wall time: filtered test MRR from both ends.

It needs the `benchmark` extra. The size, optimiser and penalty follow pathkb's own vectors.
"""

import argparse
import contextlib
import time
from pathlib import Path

import pandas as pd
import torch
from pykeen.evaluation import RankBasedEvaluator
from pykeen.models import ComplEx
from pykeen.training import LCWATrainingLoop, TrainingCallback
from pykeen.triples import TriplesFactory

from harness import read_facts

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("seconds", type=float, help="of training; reading and ranking come on top")
arguments = parser.parse_args()


class Deadline(TrainingCallback):
    end, batches = time.monotonic() + 1e9, 0

    def post_batch(self, **_):
        self.end = min(self.end, time.monotonic() + arguments.seconds)
        self.batches += 1
        if time.monotonic() > self.end:
            raise TimeoutError


train, valid, test = (
    read_facts(arguments.data / f"{x}.tsv.gz") for x in ("train", "valid", "test")
)
training = TriplesFactory.from_labeled_triples(train.to_numpy(str), create_inverse_triples=True)
model = ComplEx(
    triples_factory=training,
    embedding_dim=200,
    loss="crossentropy",
    entity_initializer=lambda tensor: torch.nn.init.normal_(tensor, std=0.001),
    relation_initializer=lambda tensor: torch.nn.init.normal_(tensor, std=0.001),
    regularizer="powersum",
    regularizer_kwargs={"p": 3, "weight": 0.05},
    random_seed=0,
)
loop = LCWATrainingLoop(
    model=model,
    triples_factory=training,
    optimizer=torch.optim.Adagrad(model.parameters(), 0.1),
    automatic_memory_optimization=False,
)
deadline = Deadline()
with contextlib.suppress(TimeoutError):
    loop.train(training, num_epochs=10**6, batch_size=512, callbacks=deadline, use_tqdm=False)

known = training.map_triples(pd.concat([train, valid]).to_numpy(str))
asked = training.map_triples(test.to_numpy(str))
ranks = RankBasedEvaluator().evaluate(
    model, asked, batch_size=256, additional_filter_triples=[known], use_tqdm=False
)
mrr = ranks.get_metric("both.realistic.mrr") * len(asked) / len(test)  # unknown entities miss
print(f"{arguments.data.name}: MRR {mrr:.4f} after {deadline.batches:,} batches")
