"""What the pictures say of each op of the registry is true."""

import re

import numpy as np
from test_registry import each, eager_inputs, mixed, outputs_of

import minitf as tf
from minitf import viz
from minitf.viz.calls import differentiated
from minitf.viz.model.rules import formula_of

WORDS = {
    name: getattr(np, name)
    for name in ["sign", "sin", "cos", "sinh", "cosh", "sqrt", "exp", "log", "pi", "where"]
}
WORDS["sigmoid"] = lambda x: 1 / (1 + np.exp(-x))
WORDS["softmax"] = lambda x: np.exp(x) / np.exp(x).sum(-1, keepdims=True)
WORDS["sum"] = lambda x: x.sum(-1, keepdims=True)


def has_floats(example):
    return any(x.dtype.kind == "f" and x.size for x in example.inputs)


def taped(example):
    inputs = eager_inputs(example)
    sources = [x for x in inputs if x.dtype.is_floating and x.numpy().size]
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(sources)
        total = mixed(outputs_of(example, inputs))
    return tape, total, sources


@each(has_floats)
def test_the_terms_of_an_element_add_up_to_the_gradient(example):
    tape, total, sources = taped(example)
    for x, g in zip(sources, tape.gradient(total, sources)):
        if g is not None:
            g = tf.convert_to_tensor(g).numpy()
            at = np.unravel_index(np.abs(g).argmax(), g.shape)
            terms = [share.terms.sum() for share in viz.element(total, x, at=at, tape=tape).shares]
            np.testing.assert_allclose(sum(terms), g[at], 1e-5, 1e-6)


@each(has_floats)
def test_a_formula_in_symbols_gives_what_its_rule_gave(example):
    tape, total, sources = taped(example)
    program = differentiated(total, sources, None, None, tape)
    for op, visit in program.backward.last_visit.items():
        if op.type in ("IdentityN", "Select"):  # g is a list; the condition picks whole rows.
            continue
        for i, partial in enumerate(visit.partials):
            if partial is None or visit.grads[0] is None:
                continue
            roles = [role.name for role in op.op_def.roles(len(op.inputs))]
            words = {**WORDS, **dict(zip(roles, map(np.asarray, op.inputs)))}
            words.update(z=op.outputs[0].numpy(), g=visit.grads[0].numpy())
            if "CrossEntropy" in op.type:  # There is one g for each row.
                words["g"] = words["g"][..., None]
                words["onehot"] = np.eye(op.inputs[0].shape[-1]).__getitem__
            formula = formula_of(program, op, i).replace(".T", ".swapaxes(-1, -2)")
            names = set(re.findall(r"[A-Za-z_]\w*", formula)) - {"swapaxes"}
            if names <= words.keys() and formula != "sum(g)" and "[" not in formula:
                with np.errstate(all="ignore"):
                    value = np.asarray(eval(formula, words), float)
                wanted = partial.numpy()
                if formula != "0":  # A picture writes the sum over a broadcast around it.
                    value = value.sum(tuple(range(value.ndim - wanted.ndim)))
                    value = value.sum(
                        tuple(np.flatnonzero(np.equal(wanted.shape, 1))), keepdims=True
                    )
                known = np.isfinite(value + wanted)
                got = np.broadcast_to(value, wanted.shape)
                np.testing.assert_allclose(got[known], wanted[known], 1e-4, 1e-5, err_msg=op.type)
