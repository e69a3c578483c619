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
from memfold_engine.compression.learned.situations import AREAS
from memfold_engine.compression.learned.traits import Traits
from memfold_engine.models.embedder import load_embedder
from memfold_engine.settings import Settings
from memfold_engine.storage.identities import PROBE_TEXT
from memfold_engine.text.detection import language_of
from training.scenes import histories, read_scenes, read_situations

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


def fit_linear(rows, labels, taught):
    """A column of weights for each column of labels, with the bias last. `taught` marks the labels to learn from."""
    columns = []
    for column, own in zip(labels.T, taught.T, strict=True):
        model = LogisticRegression(solver="liblinear", dual=True, tol=0.1, random_state=0).fit(rows[own], column[own])
        columns.append(np.append(model.coef_, model.intercept_))
    return np.array(columns).T


def train_linear(rows, labels, taught, fold):
    """The model, and each line's logits from a model that has not seen its fold. The pair models learn from those."""
    unseen = np.zeros(labels.shape)
    for held in range(FOLDS):
        model = fit_linear(rows[fold != held], labels[fold != held], taught[fold != held])
        unseen[fold == held] = rows[fold == held] @ model[:-1] + model[-1]
    model = fit_linear(rows, labels, taught)
    fields = model[:SIZE] * WORDING, model[SIZE:-1] * VECTOR, model[-1]
    return weights.Linear(*fields), unseen


def train_scorer(name, columns, turns, vectors, labels, taught):
    """The scorer's two models by name, and each line's chances with and without a vector."""
    lines = [line for _, turn in turns for line in turn]
    shares = np.array([[vector_share(line.text, passage)] for passage, turn in turns for line in turn])
    embedded = VECTOR * shares**0.5 * np.array([vectors[passage.text] for passage, turn in turns for _ in turn])
    wording, fold = wording_rows(turns), np.array([line.scene % FOLDS for line in lines])
    with_vector, by_vector = train_linear(sparse.hstack([wording, embedded], "csr"), labels, taught, fold)
    words_only, by_words = train_linear(wording, labels, taught, fold)
    chances = {True: weights.chance(blend(by_words, by_vector, shares)), False: weights.chance(by_words)}
    for has_vector, own in chances.items():
        for at, column in enumerate(columns):
            title = f"{'with a vector' if has_vector else 'words only'}: {column}"
            report(title, labels[taught[:, at], at], own[taught[:, at], at])
    models = {f"{name}.with_vector": with_vector, f"{name}.words_only": words_only}
    return models, {has_vector: dict(zip(lines, own.tolist(), strict=True)) for has_vector, own in chances.items()}


def train_signals(scenes, turns, vectors):
    """Only a machine's lines teach what a proposal is, and all lines teach what depends on another."""
    lines = [line for _, turn in turns for line in turn]
    machine = np.array([line.who in "at" for line in lines])
    special = {"proposal": machine, "dependent": np.ones_like(machine)}
    taught = np.array([special.get(name, ~machine) for name in Signals._fields]).T
    return train_scorer("signals", Signals._fields, turns, vectors, signal_labels(scenes, lines), taught)


def train_situations(turns, vectors):
    turns = [(passage, turn) for passage, turn in turns if not passage.is_machine]
    labels = np.array([[line.area == area for area in AREAS] for _, turn in turns for line in turn])
    return train_scorer("situations", AREAS, turns, vectors, labels, np.ones_like(labels))[0]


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
    scenes, labelled = read_scenes(), read_situations()
    embedder = load_embedder(Settings.model_construct())
    turns = [pair for history in histories(scenes, 0) for pair in history]
    texts = sorted({passage.text for passage, _ in turns + labelled})
    vectors = dict(zip(texts, embedder.embed(texts), strict=True))
    print("| model | positives | average precision |\n| --- | --- | --- |")
    models, signals = train_signals(scenes, turns, vectors)
    models |= train_situations(turns + labelled, vectors)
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
