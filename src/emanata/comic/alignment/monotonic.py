"""Assigning utterances to panels in an order that never goes back, as the MPDialog paper does."""

import numpy as np


def monotonic_panels(scores: np.ndarray) -> list[int]:
    """A panel for each utterance, never going back, from their similarities (0 to 1, a row each).

    It changes the fewest of the utterances' best panels, and of such sequences has the highest total
    similarity. Time and memory grow as utterances times panels.
    """
    count, panels = scores.shape
    if not count:
        return []
    # One edit outweighs any difference in total similarity.
    gains = scores + (count + 1) * (scores == scores.max(axis=1, keepdims=True))
    totals = np.zeros((count + 1, panels))
    for index in range(count):
        totals[index + 1] = gains[index] + np.maximum.accumulate(totals[index])
    sequence = [panels - 1]
    for total in totals[:0:-1]:
        sequence.append(int(total[: sequence[-1] + 1].argmax()))
    return sequence[:0:-1]
