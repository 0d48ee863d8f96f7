def weights_are_relative(estimator):
    """The one check of scikit-learn's that our estimators fail on purpose."""
    reason = "A weight is relative and adds no evidence. Repeats are given as counts."
    return {"check_sample_weight_equivalence_on_dense_data": reason}
