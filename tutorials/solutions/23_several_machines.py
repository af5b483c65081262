"""Solutions for lesson 23."""

from minitf.tutorial import check


def whole_batch(means, rows):
    return sum(mean * count for mean, count in zip(means, rows) if count) / sum(rows)


def piece_to_send(machine, turn, n):
    # Each machine starts with a piece of its own, and then passes on what it has just received.
    return (machine - turn) % n


print(check("whole_batch", whole_batch))
print(check("ring", piece_to_send))
