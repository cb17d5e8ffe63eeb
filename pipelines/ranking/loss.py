"""The loss of the default model, whose three outputs are log factors on a pair's `Rates`."""

from torch import Tensor

_CHANCE_WEIGHT = 0.3
_CHANCE_FLOOR = 0.05


def poisson_loss(outputs: Tensor, targets: Tensor) -> Tensor:
    """Each factor is fitted by Poisson regression, against the later carts' own exposure.

    With P(y, m) = m - y log m, and the later carts' rates `followed`, `habit` and `popularity`:

        loss = P(followed, lift * (habit + taste * exposure) / 2)
             + P(habit, taste * exposure)
             + 0.3 * P(popularity, chance)

    `exposure` is `popularity`, kept above 0. So a product that comes into season teaches `chance`
    and not `lift`. `habit` alone is too noisy for a rare pair, so `taste` gives half of it.
    """
    followed, habit, popularity, weight = targets[:, :4].unbind(1)
    chance, taste, lift = (outputs + targets[:, 4:].log()).unbind(1)
    expected_habit = (popularity + _CHANCE_FLOOR * targets[:, 4]) * taste.exp()
    losses = (
        (lift.exp() * (habit + expected_habit.detach()) / 2 - followed * lift)
        + (expected_habit - habit * taste)
        + _CHANCE_WEIGHT * (chance.exp() - popularity * chance)
    )
    return 100 * (weight * losses).sum() / weight.sum()
