"""Fitted models of scikit-learn, LightGBM and XGBoost, exported with the default options."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import lightgbm
import numpy as np
import onnxmltools
import skl2onnx
import xgboost
from numpy.typing import NDArray
from onnx import ModelProto
from onnxmltools.convert.common.data_types import FloatTensorType
from skl2onnx.common import data_types
from sklearn import (
    calibration,
    cluster,
    compose,
    cross_decomposition,
    decomposition,
    discriminant_analysis,
    ensemble,
    feature_selection,
    gaussian_process,
    impute,
    linear_model,
    mixture,
    multiclass,
    multioutput,
    naive_bayes,
    neighbors,
    neural_network,
    preprocessing,
    svm,
    tree,
)
from sklearn.pipeline import make_pipeline, make_union

Array = NDArray[Any]
ROWS, FEATURES = 200, 6


def _features(rows: int, seed: int) -> Array:
    """The last two columns hold categories."""
    generator = np.random.default_rng(seed)
    x = generator.normal(size=(rows, FEATURES))
    x[:, -2:] = generator.integers(6, size=(rows, 2))
    return x.astype(np.float32)


def _with_gaps(x: Array) -> Array:
    return np.where(np.random.default_rng(2).random(x.shape) < 0.15, np.float32("nan"), x)


def _as_words(x: Array) -> Array:
    words = np.array(["red", "green", "blue", "grün", "", "pink"], object)
    return np.asarray(words[x[:, -2:].astype(int)])


_X, _NEW = _features(ROWS, 0), _features(70, 1)
_VALUES = _X[:, 0] + _X[:, 1] * _X[:, 2] + 2 * np.isin(_X[:, -1], (1, 3, 4)) - 1
_THIRDS = np.digitize(_VALUES, (-1, 1))
TARGETS = {
    "values": _VALUES,
    "pairs": np.stack([_VALUES, _X[:, 3]], 1),
    "two": (_VALUES > 0).astype(np.int64),
    "three": _THIRDS,
    "3 and 7": np.where(_VALUES > 0, 7, 3),
    "yes or no": np.where(_VALUES > 0, "yes", "no"),
    "sizes": np.array(["small", "medium", "large"])[_THIRDS],
    "several": np.stack([_THIRDS, _X[:, 3] > 0], 1),
}
CLASSES = ("3 and 7", "sizes")


@dataclass
class Sample:
    model: Any
    targets: tuple[str, ...] = ("values",)
    # It is applied to the features, for fitting and for running.
    prepare: Callable[[Array], Array] = np.asarray
    fit_options: dict[str, Any] = field(default_factory=dict)
    export_options: dict[str, Any] = field(default_factory=dict)

    def exports(self) -> Iterator[tuple[str, ModelProto, dict[str, Array]]]:
        """For each target, the file and new rows to run it on."""
        x = self.prepare(_X)
        for target in self.targets:
            self.model.fit(x, TARGETS[target], **self.fit_options)
            file = exported(self.model, x, **self.export_options)
            yield target, file, {file.graph.input[0].name: self.prepare(_NEW)}


def exported(model: Any, x: Array, **options: Any) -> ModelProto:
    declared = [("x", FloatTensorType([None, x.shape[1]]))]
    if isinstance(model, lightgbm.LGBMModel):
        return onnxmltools.convert_lightgbm(model, initial_types=declared, **options)
    if isinstance(model, xgboost.XGBModel):
        return onnxmltools.convert_xgboost(model, initial_types=declared, **options)
    return skl2onnx.to_onnx(model, x[:1].astype(str) if x.dtype == object else x[:1], **options)


class Table(Sample):
    """It has an input for each column, as the export of a DataFrame has."""

    def exports(self) -> Iterator[tuple[str, ModelProto, dict[str, Array]]]:
        def columns(x: Array) -> dict[str, Array]:
            numbers, words = _with_gaps(x), _as_words(x)
            return {"a": numbers[:, :1], "b": numbers[:, 1:2], "c": words[:, :1], "d": words[:, 1:]}

        fitted, new = columns(_X), columns(_NEW)
        new["c"][0] = "unheard of"
        kinds = {"f": data_types.FloatTensorType, "O": data_types.StringTensorType}
        declared = [(name, kinds[x.dtype.kind]([None, 1])) for name, x in new.items()]
        for target in self.targets:
            self.model.fit(np.hstack(list(fitted.values())), TARGETS[target])
            yield target, skl2onnx.convert_sklearn(self.model, initial_types=declared), new


def _doubles(x: Array) -> Array:
    return x.astype(np.float64) / 3


def _integers(x: Array) -> Array:
    return (3 * x).astype(np.int64)


def _classifiers() -> Iterator[Sample]:
    logistic, shallow = linear_model.LogisticRegression, tree.DecisionTreeClassifier(max_depth=4)
    members = [("logistic", logistic()), ("tree", shallow)]
    for model in (
        logistic(),
        linear_model.RidgeClassifier(),
        linear_model.SGDClassifier(loss="log_loss"),
        linear_model.SGDClassifier(loss="modified_huber"),
        linear_model.Perceptron(),
        discriminant_analysis.LinearDiscriminantAnalysis(),
        discriminant_analysis.QuadraticDiscriminantAnalysis(),
        svm.LinearSVC(),
        svm.SVC(),
        svm.SVC(kernel="poly", probability=True),
        svm.NuSVC(kernel="sigmoid", probability=True),
        tree.DecisionTreeClassifier(),
        ensemble.RandomForestClassifier(20),
        ensemble.ExtraTreesClassifier(9),
        ensemble.GradientBoostingClassifier(n_estimators=10),
        ensemble.HistGradientBoostingClassifier(max_iter=10),
        ensemble.AdaBoostClassifier(n_estimators=4),
        ensemble.BaggingClassifier(n_estimators=3),
        ensemble.VotingClassifier(members, voting="soft", flatten_transform=False),
        ensemble.VotingClassifier(members, flatten_transform=False),
        ensemble.StackingClassifier(members, cv=2),
        calibration.CalibratedClassifierCV(svm.LinearSVC(), cv=2),
        calibration.CalibratedClassifierCV(logistic(), method="isotonic", cv=2),
        multiclass.OneVsRestClassifier(logistic()),
        naive_bayes.GaussianNB(),
        naive_bayes.BernoulliNB(),
        neighbors.KNeighborsClassifier(),
        neighbors.KNeighborsClassifier(weights="distance", p=1),
        neural_network.MLPClassifier((8,), max_iter=20),
        make_pipeline(preprocessing.MinMaxScaler(clip=True), naive_bayes.MultinomialNB()),
        make_pipeline(preprocessing.StandardScaler(), decomposition.PCA(4), logistic()),
        make_pipeline(feature_selection.SelectKBest(k=3), svm.SVC(kernel="linear")),
    ):
        yield Sample(model, CLASSES)
    yield Sample(multiclass.OneVsOneClassifier(svm.LinearSVC()), ("two", "three"))
    yield Sample(multioutput.MultiOutputClassifier(logistic()), ("several",))
    # ONNX Runtime refuses what these four export by default.
    plain = {"zipmap": False}
    yield Sample(
        ensemble.RandomForestClassifier(5), ("several",), export_options={"options": plain}
    )
    yield Sample(logistic(), CLASSES, _doubles, export_options={"options": plain})
    for output in ("decision_leaf", "decision_path"):
        yield Sample(shallow, ("three",), export_options={"options": {**plain, output: True}})
    yield Sample(ensemble.RandomForestClassifier(9), ("yes or no", "three"), _with_gaps)
    yield Sample(ensemble.HistGradientBoostingClassifier(max_iter=10), CLASSES, _with_gaps)
    yield Sample(logistic(), CLASSES, _integers)
    for prepare in (_doubles, _integers):
        yield Sample(ensemble.RandomForestClassifier(5), CLASSES, prepare)
    for options in (plain, {"zipmap": "columns"}, {"raw_scores": True}):
        yield Sample(logistic(), CLASSES, export_options={"options": options})
    for encoder in (preprocessing.OneHotEncoder(), preprocessing.OrdinalEncoder()):
        yield Sample(make_pipeline(encoder, logistic()), CLASSES, _as_words)


def _regressors() -> Iterator[Sample]:
    members = [("ridge", linear_model.Ridge()), ("tree", tree.DecisionTreeRegressor(max_depth=4))]
    for model in (
        linear_model.LinearRegression(),
        tree.DecisionTreeRegressor(),
        ensemble.RandomForestRegressor(10),
        neighbors.KNeighborsRegressor(),
        cross_decomposition.PLSRegression(),
    ):
        yield Sample(model, ("values", "pairs"))
    for model in (
        linear_model.BayesianRidge(),
        linear_model.TweedieRegressor(),
        svm.SVR(),
        svm.LinearSVR(),
        svm.OneClassSVM(),
        ensemble.GradientBoostingRegressor(n_estimators=20),
        ensemble.HistGradientBoostingRegressor(max_iter=10),
        ensemble.AdaBoostRegressor(n_estimators=5),
        ensemble.VotingRegressor(members),
        ensemble.StackingRegressor(members, cv=2),
        neighbors.LocalOutlierFactor(novelty=True),
        neural_network.MLPRegressor(hidden_layer_sizes=(8,), max_iter=20),
    ):
        yield Sample(model)
    yield Sample(multioutput.MultiOutputRegressor(linear_model.Lasso(0.1)), ("pairs",))
    sets = {"target_opset": {"": 18, "ai.onnx.ml": 3}}
    yield Sample(ensemble.IsolationForest(n_estimators=4), export_options=sets)
    yield Sample(gaussian_process.GaussianProcessRegressor(optimizer=None), prepare=_doubles)
    yield Sample(neighbors.KNeighborsRegressor(), export_options={"options": {"optim": "cdist"}})


def _transformers() -> Iterator[Sample]:
    for model in (
        preprocessing.RobustScaler(),
        preprocessing.MaxAbsScaler(),
        preprocessing.Normalizer(),
        preprocessing.Normalizer("max"),
        preprocessing.Binarizer(),
        preprocessing.PolynomialFeatures(),
        preprocessing.PowerTransformer(),
        preprocessing.KBinsDiscretizer(encode="onehot-dense"),
        decomposition.TruncatedSVD(),
        decomposition.KernelPCA(3, kernel="rbf"),
        cluster.KMeans(4),
        mixture.GaussianMixture(3),
        ensemble.RandomTreesEmbedding(3, sparse_output=False),
        make_union(decomposition.PCA(2), feature_selection.VarianceThreshold(1.5)),
    ):
        yield Sample(model)
    yield Sample(impute.KNNImputer(), prepare=_with_gaps)
    yield Sample(preprocessing.OneHotEncoder(handle_unknown="ignore"), prepare=_integers)
    one_hot = preprocessing.OneHotEncoder(handle_unknown="ignore")
    columns = compose.make_column_transformer(
        (make_pipeline(impute.SimpleImputer(), preprocessing.StandardScaler()), [0, 1, 2]),
        (make_pipeline(impute.SimpleImputer(strategy="most_frequent"), one_hot), [4, 5]),
    )
    yield Sample(make_pipeline(columns, ensemble.RandomForestClassifier(9)), CLASSES, _with_gaps)
    missing = impute.SimpleImputer(missing_values="", strategy="constant", fill_value="none")
    ordinal = preprocessing.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    for encoder in (
        one_hot,
        make_pipeline(missing, one_hot),
        ordinal,
        preprocessing.TargetEncoder(),
    ):
        columns = compose.make_column_transformer(
            (impute.SimpleImputer(), [0, 1]), (encoder, [2, 3])
        )
        yield Table(make_pipeline(columns, linear_model.LogisticRegression()), ("yes or no",))


def _boosters() -> Iterator[Sample]:
    light: dict[str, Any] = {"n_estimators": 12, "verbose": -1, "min_child_samples": 5, "n_jobs": 1}
    categories = {"min_data_per_group": 3, "cat_smooth": 1}
    marked = {"categorical_feature": [4, 5]}
    extreme: dict[str, Any] = {"n_estimators": 12, "n_jobs": 1}
    for prepare in (np.asarray, _with_gaps):
        yield Sample(lightgbm.LGBMClassifier(**light), ("two", *CLASSES), prepare)
        yield Sample(lightgbm.LGBMRegressor(**light), prepare=prepare)
        yield Sample(lightgbm.LGBMClassifier(**light, **categories), CLASSES, prepare, marked)
        yield Sample(lightgbm.LGBMRegressor(**light, **categories), ("values",), prepare, marked)
        yield Sample(xgboost.XGBClassifier(**extreme), ("two", "three"), prepare)
        yield Sample(xgboost.XGBRegressor(**extreme), ("values", "pairs"), prepare)
    yield Sample(lightgbm.LGBMRegressor(**light, objective="poisson"), ("three",))
    yield Sample(lightgbm.LGBMRegressor(**light), export_options={"split": 5})
    bagged = {"boosting_type": "rf", "subsample": 0.7, "subsample_freq": 1}
    yield Sample(lightgbm.LGBMClassifier(**light, **bagged), ("two",))
    yield Sample(xgboost.XGBRFClassifier(**extreme), ("two", "three"))
    kinds = {"enable_categorical": True, "feature_types": [*"qqqqcc"], "max_cat_to_onehot": 1}
    yield Sample(xgboost.XGBRegressor(**extreme, **kinds))


def samples() -> Iterator[Sample]:
    for family in (_classifiers, _regressors, _transformers, _boosters):
        yield from family()
