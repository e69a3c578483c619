"""Train the weights in compression/learned from the labelled scenes, and print their scores on scenes held out.

python -m training
"""

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from memfold_engine.compression.extracts import as_candidate
from memfold_engine.compression.learned import far_pairs, near_pairs, weights
from memfold_engine.compression.learned.features import SIZE, features_of
from memfold_engine.compression.learned.signals import Signals, blend, vector_share
from memfold_engine.compression.learned.traits import Traits
from memfold_engine.models.embedder import load_embedder
from memfold_engine.settings import Settings
from memfold_engine.storage.identities import PROBE_TEXT
from memfold_engine.text.detection import language_of
from training.scenes import histories, read_scenes, text_of

FOLDS = 5
SIGNALS = {"standing": "s", "dependent": "d", "change": "c", "forgetting": "x", "frame": "f", "assent": "y"}
LINKS = {"refers": "d", "changes": "c", "forgets": "x", "framed": "i", "accepts": "y"}
# How freely the wording and the vector may be weighed, against the pull of every weight towards zero.
WORDING, VECTOR = 4.0, 2.0


def signal_labels(scenes, lines):
    accepted = {(line.scene, number) for scene in scenes for line in scene.lines for t, number in line.tags if t == "y"}
    labels = {name: [line.has(tag) for line in lines] for name, tag in SIGNALS.items()}
    labels["fact"] = [line.worth == 2 for line in lines]
    labels["proposal"] = [(line.scene, line.number) in accepted for line in lines]
    return np.array([labels[name] for name in Signals._fields]).T


def wording_rows(turns):
    found = [features_of(line.text, language_of(passage.text)) for passage, turn in turns for line in turn]
    values = np.concatenate([[WORDING / len(own) ** 0.5] * len(own) for own in found])
    rows = sparse.csr_matrix((values, np.concatenate(found), np.cumsum([0, *map(len, found)])), (len(found), SIZE))
    rows.sum_duplicates()
    return rows


def fit_linear(rows, labels, by_machine):
    """A column of weights for each signal, with the bias last. Only a machine's lines teach what a proposal is."""
    columns = []
    for name, column in zip(Signals._fields, labels.T, strict=True):
        taught = by_machine if name == "proposal" else slice(None) if name == "dependent" else ~by_machine
        model = LogisticRegression(solver="liblinear", dual=True, tol=0.1, random_state=0).fit(
            rows[taught], column[taught]
        )
        columns.append(np.append(model.coef_, model.intercept_))
    return np.array(columns).T


def train_signals(rows, labels, lines):
    """The model, and each line's logits from a model that has not seen its scene. The pair models learn from those."""
    by_machine, fold = np.array([line.who in "at" for line in lines]), np.array([line.scene % FOLDS for line in lines])
    unseen = np.zeros(labels.shape)
    for held in range(FOLDS):
        model = fit_linear(rows[fold != held], labels[fold != held], by_machine[fold != held])
        unseen[fold == held] = rows[fold == held] @ model[:-1] + model[-1]
    model = fit_linear(rows, labels, by_machine)
    fields = model[:SIZE] * WORDING, model[SIZE:-1] * VECTOR, model[-1]
    return weights.Linear(*fields), unseen


def signals_by_line(name, logits, labels, lines):
    by_machine, chances = np.array([line.who in "at" for line in lines]), weights.chance(logits)
    for at, signal in enumerate(Signals._fields):
        own = by_machine == (signal == "proposal")
        report(f"{name}: {signal}", labels[own, at], chances[own, at])
    return dict(zip(lines, chances.tolist(), strict=True))


def link_labels(earlier, later, links):
    return [earlier.points("i", later) if link == "frames" else later.points(LINKS[link], earlier) for link in links]


def pair_rows(scenes, vectors, signals, module, find, deals):
    """One deal in three has no vectors, as events that have just arrived have none."""
    rows, labels, held = [], [], []
    for deal in range(deals):
        by_vector = deal % 3 != 2
        for history in histories(scenes, deal):
            lines, statements = [], []
            for passage, turn in history:
                passage.vector = vectors[passage.text] if by_vector else passage.vector
                lines += turn
                statements += [as_candidate(line.text, passage, Signals(*signals[by_vector][line])) for line in turn]
            pairs = find(Traits(statements))
            rows.append(pairs.rows)
            labels += [link_labels(lines[a], lines[b], module.LINKS) for a, b in zip(*pairs[:2], strict=True)]
            held += [lines[at].scene % FOLDS == 0 for at in pairs.later]
    return np.concatenate(rows), np.array(labels), np.array(held)


def train_network(name, links, rows, labels, held):
    model = MLPClassifier((48,), alpha=0.03, batch_size=512, learning_rate_init=0.002, random_state=0)
    for _ in range(12):
        model.partial_fit(rows[~held], labels[~held], classes=range(len(links)))
    for link, truth, chances in zip(links, labels[held].T, model.predict_proba(rows[held]).T, strict=True):
        report(f"{name}: {link}", truth, chances)
    return weights.Network(model.coefs_[0], model.intercepts_[0], model.coefs_[1], model.intercepts_[1])


def report(name, truth, chances):
    print(f"| {name} | {truth.sum():,} of {len(truth):,} | {average_precision_score(truth, chances):.2f} |", flush=True)


def main():
    scenes = read_scenes()
    embedder = load_embedder(Settings.model_construct())
    texts = sorted({text_of(turn) for scene in scenes for turn in scene.turns()})

    vectors = dict(zip(texts, embedder.embed(texts), strict=True))
    turns = [pair for history in histories(scenes, 0) for pair in history]
    lines = [line for _, turn in turns for line in turn]
    shares = np.array([[vector_share(line.text, passage)] for passage, turn in turns for line in turn])
    embedded = VECTOR * shares**0.5 * np.array([vectors[passage.text] for passage, turn in turns for _ in turn])
    wording, labels = wording_rows(turns), signal_labels(scenes, lines)
    print("| model | positives | average precision |\n| --- | --- | --- |")
    models, signals = {}, {}
    models["with_vector"], by_vector = train_signals(sparse.hstack([wording, embedded], "csr"), labels, lines)
    models["words_only"], by_words = train_signals(wording, labels, lines)
    signals[True] = signals_by_line("with a vector", blend(by_words, by_vector, shares), labels, lines)
    signals[False] = signals_by_line("words only", by_words, labels, lines)
    for name, module, find, deals in (
        ("near", near_pairs, near_pairs.near_pairs, 3),
        ("far", far_pairs, far_pairs.far_pairs, 6),
    ):
        models[name] = train_network(name, module.LINKS, *pair_rows(scenes, vectors, signals, module, find, deals))
    arrays = {f"{name}.{field}": array for name, model in models.items() for field, array in model._asdict().items()}
    arrays["probe"] = embedder.embed([PROBE_TEXT])[0]
    # Rounded, which changes no score and lets the file compress.
    rounded = {name: (np.round(a * 16) / 16 if name.endswith("of_features") else a) for name, a in arrays.items()}
    np.savez_compressed(weights.FILE, **{name: array.astype(np.float16) for name, array in rounded.items()})


if __name__ == "__main__":
    # The matrices are small, so more threads would only wait for each other.
    with threadpool_limits(1):
        main()
