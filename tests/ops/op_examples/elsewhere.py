"""Ops with state, and ops that only make sense in a graph or on lists."""

COVERED_BY = {
    "tests/ops/random/test_stateless.py": "Stateless* RngReadAndSkip",
    "tests/train/test_sparse_updates.py": "ResourceScatterAdd",
    "tests/ops/random/test_random.py": (
        "Random* TruncatedNormal Multinomial LogUniformCandidateSampler"
    ),
    "tests/ops/state/test_update_kernels.py": "ResourceApply* Assign*VariableOp ReadVariableOp",
    "tests/control_flow/test_assertions.py": "Assert",
    "tests/conformance/cases/eager.py": "EagerPyFunc",
    "tests/test_summary.py": "ScalarSummary HistogramSummary MergeSummary",
    "tests/ops/strings/test_printing.py": "PrintV2 StringFormat",
    "tests/conformance/cases/graph.py": "Placeholder NoOp VarHandleOp VarIsInitializedOp",
    "tests/conformance/cases/control_flow.py": (
        "Switch Merge Enter Exit NextIteration LoopCond EmptyTensorList TensorList*"
    ),
}
