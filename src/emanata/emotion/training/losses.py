"""What training minimises. An unknown label is NaN and adds nothing."""

import torch
from torch import Tensor
from torch.nn import functional

from emanata.emotion.settings import NEUTRAL, SENTIMENT

# The sentiment that a lone emotion suggests, where none is labelled. Surprise may be either way.
VALENCE = torch.tensor([1.5, -1.5, -1.5, torch.nan, -1.5, -1.5, 0.0])
GUESS_WEIGHT = 0.25
SENTIMENT_WEIGHT = 2.0
TEMPERATURE = 0.2
SIGN_WEIGHT, SIGN_STEEPNESS = 1.0, 3.0


def label_loss(outputs: Tensor, labels: Tensor) -> Tensor:
    """Per row: each label's presence, the choice among them, and sentiment."""
    logits, intensities = outputs[:, :SENTIMENT], labels[:, :SENTIMENT]
    known, present = ~intensities.isnan(), intensities > 0
    presence = functional.binary_cross_entropy_with_logits(logits, present.float(), reduction="none")
    lone = (present.sum(dim=1) == 1) & known.all(dim=1)
    choice = functional.cross_entropy(logits, present.float(), reduction="none") * lone
    return 0.5 * ((presence * known).sum(dim=1) + choice) + _sentiment_loss(outputs, labels, lone)


def _sentiment_loss(outputs: Tensor, labels: Tensor, lone: Tensor) -> Tensor:
    guess = VALENCE.to(labels.device)[labels[:, :SENTIMENT].nan_to_num().argmax(dim=1)]
    labelled = ~labels[:, SENTIMENT].isnan()
    target = torch.where(labelled, labels[:, SENTIMENT], guess)
    weight = torch.where(labelled, SENTIMENT_WEIGHT, GUESS_WEIGHT * (lone & ~guess.isnan()))
    error = functional.smooth_l1_loss(outputs[:, SENTIMENT], target.nan_to_num(), beta=0.3, reduction="none")
    return weight * error


def sign_loss(outputs: Tensor, labels: Tensor) -> Tensor:
    """Per row: a sentiment just below zero is a small error, yet it calls a neutral line negative."""
    sentiment = labels[:, SENTIMENT]
    logits = SIGN_STEEPNESS * outputs[:, SENTIMENT]
    error = functional.binary_cross_entropy_with_logits(logits, (sentiment >= 0).float(), reduction="none")
    return SIGN_WEIGHT * error * ~sentiment.isnan()


def alignment_loss(first: Tensor, second: Tensor, same: Tensor) -> Tensor:
    """VATT's contrastive objective on paired rows. `same[i, j]` marks every right partner (MIL-NCE)."""
    similarity = functional.normalize(first) @ functional.normalize(second).T / TEMPERATURE
    right = similarity.masked_fill(~same, -torch.inf)
    return torch.stack([similarity.logsumexp(dim) - right.logsumexp(dim) for dim in (0, 1)]).mean()


def lone_label(labels: Tensor) -> Tensor:
    """Per row, the index of its only label, or -1."""
    present = labels[:, : NEUTRAL + 1] > 0
    return torch.where(present.sum(dim=1) == 1, present.int().argmax(dim=1), -1)


def prior(labels: Tensor) -> Tensor:
    """The outputs of a model that knows only how common each label is."""
    intensities = labels[:, :SENTIMENT]
    shares = ((intensities > 0).sum(dim=0) + 0.5) / ((~intensities.isnan()).sum(dim=0) + 1)
    shares[:NEUTRAL][intensities[:, :NEUTRAL].isnan().all(dim=0)] = 1e-3  # never labelled, so never claimed
    return torch.cat([shares.logit(), labels[:, SENTIMENT:].nanmean(dim=0).nan_to_num()])
