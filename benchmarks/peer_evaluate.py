"""The scikit-learn and skore workflows that evaluate.py times against `ganeum evaluate`.

python benchmarks/peer_evaluate.py skore|nested FILE TARGET classification|regression
"""

import sys
import warnings

import pandas as pd
from sklearn import ensemble, linear_model, model_selection, neighbors, neural_network
from sklearn.pipeline import Pipeline
from skrub import tabular_pipeline


def build_models(is_classification):
    if is_classification:
        models = {
            "linear": linear_model.LogisticRegression(),
            "knn": neighbors.KNeighborsClassifier(),
            "mlp": neural_network.MLPClassifier(random_state=0),
            "trees": ensemble.HistGradientBoostingClassifier(random_state=0),
        }
    else:
        models = {
            "linear": linear_model.Ridge(),
            "knn": neighbors.KNeighborsRegressor(),
            "mlp": neural_network.MLPRegressor(random_state=0),
            "trees": ensemble.HistGradientBoostingRegressor(random_state=0),
        }
    return {name: tabular_pipeline(model) for name, model in models.items()}


def run_skore(models, x, y, folds):
    """One 5-fold split. The report is lazy, so its metrics are requested."""
    import skore

    report = skore.evaluate(models, x, y, splitter=folds, n_jobs=-1)
    return report.metrics.summarize().frame()


def run_nested_cross_validation(models, x, y, folds):
    """Five inner folds select a model, and five outer folds test the selection."""
    candidates = list(models.values())
    search = model_selection.GridSearchCV(
        Pipeline([("model", candidates[0])]), {"model": candidates}, cv=folds, error_score="raise"
    )
    return model_selection.cross_val_score(search, x, y, cv=folds, n_jobs=-1, error_score="raise")


def main(method, path, target, task):
    warnings.simplefilter("ignore")
    x = pd.read_csv(path)
    y, is_classification = x.pop(target), task == "classification"
    splitter = model_selection.StratifiedKFold if is_classification else model_selection.KFold
    folds = splitter(5, shuffle=True, random_state=0)
    run_method = {"skore": run_skore, "nested": run_nested_cross_validation}[method]
    print(run_method(build_models(is_classification), x, y, folds))


if __name__ == "__main__":
    main(*sys.argv[1:])
