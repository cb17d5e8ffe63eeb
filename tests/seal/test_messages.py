import pytest
import torch

from seal.convolution import convolve
from seal.messages import Messages, deliver


@pytest.mark.parametrize("width", [1, 4, 16, 23, 32])
def test_the_fused_sum_and_its_gradient_match_pyg(width):
    """Float64 takes PyG's path, the one that a GPU runs."""
    torch.manual_seed(0)
    senders, receivers = (torch.randint(limit, (50,), dtype=torch.int32) for limit in (7, 990))
    messages = Messages(senders, receivers, torch.rand(50), num_slots=1200)
    states, upstream = torch.randn(7, width, requires_grad=True), torch.randn(1200, width)

    def run(dtype):
        sums = deliver(states.to(dtype), messages).float()
        return sums, torch.autograd.grad(sums, states, upstream)

    torch.testing.assert_close(run(torch.float32), run(torch.float64))


@pytest.mark.parametrize("rows", [1, 64, 65])
def test_a_layer_is_the_same_in_scoring_as_in_training(rows):
    torch.manual_seed(0)
    senders, receivers = (torch.randint(n, (50,), dtype=torch.int32) for n in (7, 3 * rows))
    messages = Messages(senders, receivers, torch.rand(50), num_slots=3 * rows)
    layer, states = torch.nn.Linear(3 * 5, 4), torch.randn(7, 5)
    with torch.inference_mode():
        scoring = convolve(layer, states, messages)
    torch.testing.assert_close(scoring, convolve(layer, states, messages))
