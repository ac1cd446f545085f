"""Upgrades of `model.json` from each earlier format to the next. Predictions never change."""

from collections.abc import Callable
from typing import Any

type Document = dict[str, Any]
type KeyChanges = dict[str, str | tuple[str, KeyChanges]]
"""By old key: the new key, and the changes within its value, or within each item of a list."""

ASINH_KEYS: KeyChanges = {
    "columns": "column_indices",
    "low": "minimums",
    "knee": "scales",
    "gain": "gains",
    "top": "max_asinh_values",
}
ENCODER_KEYS: KeyChanges = {
    "fill": "medians",
    "low": "lower_bounds",
    "high": "upper_bounds",
    "centre": "centers",
    "spread": "scales",
    "flagged": "indicator_indices",
    "category": "one_hot_categories",
    "level": "one_hot_codes",
}
TEXT_MODEL_KEYS: KeyChanges = {
    "vocabulary": "vocabularies",
    "prior": "log_priors",
    "likelihood": "log_likelihoods",
    "emphasis": "term_weights",
}
PREPROCESSOR_KEYS: KeyChanges = {
    "encoder": ("encoder", ENCODER_KEYS),
    "levels": ("target_encoders", {"category": "category_index", "table": "deviations"}),
    "word_filter": ("text_model", TEXT_MODEL_KEYS),
    "score_centre": "score_centers",
    "score_spread": "score_scales",
    "centre": "target_center",
    "spread": "target_scale",
    "focus": ("feature_selection", {"columns": "column_indices", "sources": "source_indices"}),
}
TREE_BLOCK_KEYS: KeyChanges = {
    "output": "score_index",
    "values": "leaf_values",
    "tree": "split_trees",
    "column": "split_columns",
    "first": "left_starts",
    "stop": "left_stops",
    "cut": "thresholds",
    "missing_left": "is_missing_left",
    "listing_split": "category_splits",
    "listed_code": "category_codes",
}
PREDICTOR_KEYS: KeyChanges = {  # No two predictor types gave one of these keys different meanings.
    "classes": "class_count",
    "answers": "outputs",
    "bias": "biases",
    "ks": "k_values",
    "prior": "log_priors",
    "constant": "constants",
    "square": "quadratic",
    "trusts": "tempering_factors",
    "columns": ("input_transformer", ASINH_KEYS),
    "stretch": "column_weights",
    "hills": "landmarks",
    "widths": "bandwidths",
    "heights": "coefficients",
    "floor": "intercepts",
    "target": ("target_transformer", ASINH_KEYS),
    "lift": "bias_corrections",
    "nets": "networks",
    "groves": ("blocks", TREE_BLOCK_KEYS),
    "sources": "source_indices",
}
PREDICTOR_TYPES = {"neighbours": "knn", "bayes": "naive_bayes"}
STATISTICS_KEYS: KeyChanges = {"filled": "fill_rate", "low": "minimum", "high": "maximum"}


def migrate_model(model: Document, version: int) -> Document:
    """Upgrade the value of the key "model" from format `version` to the current one."""
    for upgrade in UPGRADES[version - 1 :]:
        model = upgrade(model)
    return model


def _upgrade_format_1(model: Document) -> Document:
    """Validation rejects the unknown keys that are passed on, and `dict` the duplicated ones."""
    committee, choice = model.pop("committee"), model.pop("choice")
    weights, preparation = choice.pop("weights"), committee.pop("preparation")
    variants = {name: (type(index), index) for name, index in choice.pop("variants").items()}
    if variants != dict.fromkeys(weights, (int, 0)):
        raise ValueError("Format 1 stores only variant 0 of each weighted predictor.")
    predictors = {
        name: _upgrade_predictor(value) for name, value in committee.pop("members").items()
    }
    preprocessor = _rename_keys(preparation, PREPROCESSOR_KEYS)
    member = dict(**committee, preprocessor=preprocessor, predictors=predictors, weights=weights)
    rule_changes: KeyChanges = {
        "calibration": ("calibration", {"shift": "intercept"}),
        "rule": ("rule", {"boosts": "class_weights"}),
    }
    ensemble = dict(
        **_rename_keys(choice, rule_changes),
        class_count=len(model["target"]["labels"]),
        members=[member],
        blend_exponent=1.0,
    )
    schema = {
        "column_names": model.pop("columns"),
        "specs": _rename_keys(model.pop("fields"), {"form": "format", "spellings": "level_labels"}),
        "statistics": _rename_keys(model.pop("seen"), STATISTICS_KEYS),
        "ignores_number_formats": True,
    }
    added = {"schema": schema, "ensemble": ensemble, "training_row_count": model.pop("rows")}
    return dict(**model, **added, holds_rare_values=True)


def _upgrade_predictor(predictor: Document) -> Document:
    type_name = predictor["type"]
    upgraded: Document = _rename_keys(predictor, PREDICTOR_KEYS)
    upgraded["type"] = PREDICTOR_TYPES.get(type_name, type_name)
    return upgraded | {"has_row_landmarks": True} if type_name == "kernel_ridge" else upgraded


def _rename_keys(value: Any, changes: KeyChanges) -> Any:
    if isinstance(value, list):
        return [_rename_keys(item, changes) for item in value]
    if not isinstance(value, dict):
        return value
    renamed = {}
    for key, item in value.items():
        if isinstance(change := changes.get(key) or key, tuple):
            renamed[change[0]] = _rename_keys(item, change[1])
        else:
            renamed[change] = item
    return renamed


UPGRADES: tuple[Callable[[Document], Document], ...] = (_upgrade_format_1,)
