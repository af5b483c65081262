"""Lab 7. Each part goes into the answer cell of the exercise that it names."""

from minitf.tutorial.labs import Step


# %% lab7_run
def run(plan, *values):
    slots = {**plan.constants, **dict(zip(plan.feeds, values))}
    for step in plan.steps:
        slots[step.output] = step.op.forward(*[slots[x] for x in step.inputs])
    return [slots[y] for y in plan.results]


# %% lab7_unused
def drop_unused(plan):
    needed, kept = set(plan.results), []
    for step in reversed(plan.steps):
        if step.output in needed:
            needed.update(step.inputs)
            kept.append(step)
    return plan._replace(steps=kept[::-1])


# %% lab7_fold
def fold_constants(plan):
    constants, kept = dict(plan.constants), []
    for step in plan.steps:
        if all(x in constants for x in step.inputs):
            constants[step.output] = step.op.forward(*[constants[x] for x in step.inputs])
        else:
            kept.append(step)
    return plan._replace(constants=constants, steps=kept)


# %% lab7_merge
def merge_duplicates(plan):
    first, renamed, kept = {}, {}, []
    for step in plan.steps:
        inputs = tuple(renamed.get(x, x) for x in step.inputs)
        if (step.op, inputs) in first:
            renamed[step.output] = first[step.op, inputs]
        else:
            first[step.op, inputs] = step.output
            kept.append(Step(step.op, inputs, step.output))
    return plan._replace(steps=kept, results=[renamed.get(y, y) for y in plan.results])


# %% lab7_last_uses
def last_uses(plan):
    last = {}
    for i, step in enumerate(plan.steps):
        for slot in (*step.inputs, step.output):
            last[slot] = i
    done = [[] for _ in plan.steps]
    for step in plan.steps:
        if step.output not in plan.results:
            done[last[step.output]].append(step.output)
    return done
