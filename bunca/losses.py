"""What training minimises."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize, softplus


def ranking_loss(guests: Tensor, taken: Tensor, others: Tensor, temperature: float) -> Tensor:
    """BPR (Rendle et al., 2009), against several bundles at once. Each is [groups, size, width].

    It is the mean of log(1 + sum of exp((other's score - taken's score) / temperature)), where the
    sum is over the `others` of the guest's group.
    """
    guests = guests / temperature
    right, wrong = (guests * taken).sum(dim=2), guests @ others.mT
    return softplus(wrong.logsumexp(dim=2) - right).mean()


def contrastive_loss(views: list[Tensor], temperature: float) -> Tensor:
    """BunCa's two InfoNCE losses, on the same guests or bundles in each view.

    One draws each row's two views together. The other spreads the rows of the views' sum apart.
    """
    total = torch.stack(views).sum(dim=0)
    within = _info_nce(total, total, temperature)
    return within if len(views) == 1 else (within + _info_nce(views[0], views[1], temperature)) / 2


def _info_nce(first: Tensor, second: Tensor, temperature: float) -> Tensor:
    logits = (normalize(first) / temperature) @ normalize(second).T
    return cross_entropy(logits, torch.arange(len(first), device=first.device))
