"""What training minimises. An unknown label is NaN and adds nothing."""

import torch
from torch import Tensor
from torch.nn import functional

from emanata.emotion.settings import CLEAR, NEUTRAL, OUTPUTS, SENTIMENT

# The sentiment that a lone emotion suggests, where none is labelled. Surprise may be either way.
VALENCE = torch.tensor([1.5, -1.5, -1.5, torch.nan, -1.5, -1.5, 0.0])
GUESS_WEIGHT = 0.25
SENTIMENT_WEIGHT = 2.0
FAINT_SHIFT = 2.0  # in log odds: about how much commoner MOSEI's faint emotions are than its clear ones
TEMPERATURE = 0.2
ORDINARY_WEIGHT, ORDINARY_LEAN = 1.0, 0.5  # the lean is in log odds
SIGN_WEIGHT, SIGN_STEEPNESS = 1.0, 3.0


def label_loss(outputs: Tensor, labels: Tensor) -> Tensor:
    """Per row: each label's presence, the choice among them, and sentiment.

    A score is for an emotion that is clear. Where a table grades them, a faint one is the same score
    against a lower bar, so that sets which label more or less freely teach one scale.
    """
    logits, intensities = outputs[:, :SENTIMENT], labels[:, :SENTIMENT]
    known, clear = ~intensities.isnan(), intensities >= CLEAR
    graded = known & (known & (intensities != 0) & (intensities != CLEAR)).any(dim=1, keepdim=True)
    faint = _cross_entropy(logits + FAINT_SHIFT, intensities > 0) * graded
    presence = (_cross_entropy(logits, clear) * known).sum(dim=1) + faint[:, :NEUTRAL].sum(dim=1)
    count, whole = clear.sum(dim=1), known.all(dim=1)
    choice = functional.cross_entropy(logits, clear / count.clamp(min=1)[:, None], reduction="none") * whole
    return 0.5 * (presence + choice) + _sentiment_loss(outputs, labels, (count == 1) & whole)


def paper_loss(outputs: Tensor, labels: Tensor) -> Tensor:
    """Per row: each emotion's presence, however faint, and sentiment."""
    intensities, sentiment = labels[:, :NEUTRAL], labels[:, SENTIMENT]
    presence = _cross_entropy(outputs[:, :NEUTRAL], intensities > 0) * ~intensities.isnan()
    return presence.sum(dim=1) + (outputs[:, SENTIMENT] - sentiment.nan_to_num()).abs() * ~sentiment.isnan()


def _cross_entropy(logits: Tensor, true: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, true.float(), reduction="none")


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
    error = _cross_entropy(SIGN_STEEPNESS * outputs[:, SENTIMENT], sentiment >= 0)
    return SIGN_WEIGHT * error * ~sentiment.isnan()


def ordinary_loss(terms: Tensor) -> Tensor:
    """Per row: the voice of ordinary talking should speak a little for neutral, and for no emotion."""
    wanted = terms.new_zeros(OUTPUTS)
    wanted[NEUTRAL] = ORDINARY_LEAN
    return ORDINARY_WEIGHT * (terms - wanted).square().mean(dim=1)


def alignment_loss(first: Tensor, second: Tensor, same: Tensor) -> Tensor:
    """VATT's contrastive objective on paired rows. `same[i, j]` marks every right partner (MIL-NCE)."""
    similarity = functional.normalize(first) @ functional.normalize(second).T / TEMPERATURE
    right = similarity.masked_fill(~same, -torch.inf)
    return torch.stack([similarity.logsumexp(dim) - right.logsumexp(dim) for dim in (0, 1)]).mean()


def lone_label(labels: Tensor) -> Tensor:
    """Per row, the index of its only label, or -1."""
    present = labels[:, :SENTIMENT] >= CLEAR
    return torch.where(present.sum(dim=1) == 1, present.int().argmax(dim=1), -1)


def prior(labels: Tensor) -> Tensor:
    """The outputs of a model that knows only how common each label is."""
    intensities = labels[:, :SENTIMENT]
    shares = ((intensities >= CLEAR).sum(dim=0) + 0.5) / ((~intensities.isnan()).sum(dim=0) + 1)
    shares[:NEUTRAL][intensities[:, :NEUTRAL].isnan().all(dim=0)] = 1e-3  # never labelled, so never claimed
    return torch.cat([shares.logit(), labels[:, SENTIMENT:].nanmean(dim=0).nan_to_num()])
