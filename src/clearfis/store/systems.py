"""A FuzzySystem to and from the latest version's records."""

from clearfis import system as live
from clearfis.files import PathLike
from clearfis.store import model_file, v1, v2, v3
from clearfis.store.conversion import Classes, Converter
from clearfis.system.core import Tested
from clearfis.system.fitted.calibration import Calibration, Factor
from clearfis.system.fitted.dispersion import Dispersion
from clearfis.system.fitted.distributions import Distribution
from clearfis.system.fitted.mixture import Mixture
from clearfis.system.fitted.scorecard import Scorecard
from clearfis.system.losses import Loss
from clearfis.system.rules import Lead
from clearfis.tables.schema import Column, Schema

CLASSES: Classes = {
    v1.Cauchy: live.Cauchy,
    v1.Gaussian: live.Gaussian,
    v1.Bell: live.Bell,
    v1.Triangle: live.Triangle,
    v1.Trapezoid: live.Trapezoid,
    v1.Shoulder: live.Shoulder,
    v1.Sigmoid: live.Sigmoid,
    v1.TwoSigmoids: live.TwoSigmoids,
    v1.TwoSidedGaussian: live.TwoSidedGaussian,
    v1.SmoothShoulder: live.SmoothShoulder,
    v1.SmoothTrapezoid: live.SmoothTrapezoid,
    v1.Levels: live.Levels,
    v2.Polyline: live.Polyline,
    v2.Cosine: live.Cosine,
    v2.SemiEllipse: live.SemiEllipse,
    v2.Spike: live.Spike,
    v2.Arc: live.Arc,
    v2.Concave: live.Concave,
    v2.Term: live.Term,
    v1.Group: live.Group,
    v3.NumericInput: live.NumericInput,
    v3.CategoricalInput: live.CategoricalInput,
    v2.Output: live.Output,
    v3.Classes: live.Classes,
    v1.Condition: live.Condition,
    v1.Constant: live.Constant,
    v1.Linear: live.Linear,
    v1.Is: live.Is,
    v3.Lead: Lead,
    v3.Rule: live.Rule,
    v2.Inference: live.Inference,
    v2.Factor: Factor,
    v3.Dispersion: Dispersion,
    v3.Calibration: Calibration,
    v2.Mixture: Mixture,
    v3.Scorecard: Scorecard,
    v3.Tested: Tested,
    v3.Loss: Loss,
    v2.Distribution: Distribution,
    v2.Column: Column,
    v2.Schema: Schema,
    v3.System: live.FuzzySystem,
}
_CONVERTER = Converter(CLASSES)


def save(system: live.FuzzySystem, path: PathLike) -> None:
    model_file.write(path, "system", _CONVERTER.to_record(system))


def restore(record: v1.Record) -> live.FuzzySystem:
    return _CONVERTER.to_live(record)
