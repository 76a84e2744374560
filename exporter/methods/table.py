"""Every forecasting method, by the name that `train --method` takes, with its paper's settings."""

from edge.errors import UserError
from exporter.methods.blend.method import BLEND
from exporter.methods.method import Method
from exporter.methods.papers import classifiers, regression
from exporter.methods.papers.classifiers import classifier
from exporter.methods.papers.markov import fit_experts, fit_markov
from exporter.methods.papers.neighbours import fit_analog, fit_knn

_POPRAD = {"predictors": "poprad", "window": 1, "pca": False, "balance": "gate"}
_VALLADOLID = {"predictors": "valladolid", "window": 3, "pca": False, "balance": "smote"}
_CHENGDU = {"predictors": "chengdu", "window": 1, "pca": False, "balance": "none"}
_SOFIA = {"predictors": "sofia", "window": 1, "correction": True, "up_to_m": 10_000}

DEFAULT_METHOD = "blend"
METHODS: dict[str, Method] = {
    DEFAULT_METHOD: BLEND,
    "tree": Method(
        "decision tree (Poprad, Chengdu)",
        classifier(classifiers.tree),
        {**_POPRAD, "classes": False, "splits": 100, "leaf": 20, "rows": 100_000},
    ),
    "svm": Method(
        "support vector machine with a radial kernel (Poprad, Valladolid)",
        classifier(classifiers.svm),
        {**_POPRAD, "cost": 1.0, "rows": 2000},
    ),
    "knn": Method(
        "nearest neighbours (Poprad, Chengdu)", fit_knn, {**_POPRAD, "neighbours": 9, "rows": 30_000}
    ),
    "markov": Method("Markov chain on the event's last few states (Valladolid)", fit_markov, {"order": 2}),
    "elm": Method(
        "extreme learning machine (Valladolid)",
        classifier(classifiers.elm),
        {**_VALLADOLID, "window": 2, "units": 100, "rows": 8000},
    ),
    "experts": Method(
        "vote of persistence, Markov chain, ELM and SVM (Valladolid)",
        fit_experts,
        {**_VALLADOLID, "units": 100, "cost": 1.0, "rows": 2000},
    ),
    "lda": Method(
        "linear discriminant (Chengdu)", classifier(classifiers.lda), {**_CHENGDU, "classes": True}
    ),
    "naive-bayes": Method(
        "Gaussian naive Bayes (Chengdu)", classifier(classifiers.naive_bayes), {**_CHENGDU, "classes": True}
    ),
    "linear-svm": Method(
        "linear support vector machine (Chengdu)",
        classifier(classifiers.linear_svm),
        {**_CHENGDU, "cost": 1.0, "rows": 8000},
    ),
    "mlp": Method(
        "neural network with two hidden layers (Chengdu)",
        classifier(classifiers.mlp),
        {**_CHENGDU, "classes": True, "units": 10, "iterations": 1000, "rows": 4000},
    ),
    "forest": Method(
        "random forest regression (Sofia)",
        regression.regression(regression.forest),
        {**_SOFIA, "trees": 100, "depth": 10, "rows": 5000},
    ),
    "lstm": Method(
        "LSTM regression (Sofia)",
        regression.regression(regression.lstm),
        {**_SOFIA, "window": 5, "units": 150, "epochs": 10, "rows": 4000},
    ),
    "analog": Method(
        "fuzzy analogs (Halifax)",
        fit_analog,
        {"predictors": "halifax", "neighbours": 100, "percentile": 30, "rows": 10_000},
    ),
}


def find_method(name: str) -> Method:
    if name not in METHODS:
        raise UserError(f"there is no method {name!r}: choose from {', '.join(METHODS)}")
    return METHODS[name]
