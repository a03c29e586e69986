"""The training loop that both networks share."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor, nn

from estampage.progress import Progress

MOMENTUM = 0.9
WARM_UP = 0.03


def _orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with its singular values near 1, by Newton-Schulz steps (Jordan et al. 2024, Muon)."""
    x = matrix / (matrix.norm() + 1e-7)
    for _ in range(4):
        gram = x @ x.T
        x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
    return x


def descend(
    network: nn.Module,
    losses: Iterator[Callable[[], Tensor]],
    *,
    steps: int,
    rate: float,
    progress: Progress,
) -> None:
    """Minimise one of `losses` a step, and leave the network ready to use.

    Hidden layers take orthogonalised steps of `rate` times their own norm, which learns faster in a short
    run than Adam does. The stem, the normalisations and whatever is named `head` take Adam's steps.
    """
    named = dict(network.named_parameters())
    hidden = {name: p for name, p in named.items() if p.ndim > 1 and p.shape[1] > 1 and "head" not in name}
    velocity = {name: torch.zeros_like(p) for name, p in hidden.items()}
    adam = torch.optim.Adam([p for name, p in named.items() if name not in hidden], betas=(0.9, 0.99))
    fast = "AVX512" in torch.backends.cpu.get_cpu_capability() and torch.cpu._is_avx512_bf16_supported()
    precision = torch.bfloat16 if fast else torch.float32
    for done, loss in zip(range(steps), losses, strict=False):
        spent = (done + 0.5) / steps
        pace = rate * min(spent / WARM_UP, 1, (1 - spent) / 0.8)
        with torch.autocast("cpu", torch.bfloat16, enabled=fast):
            value = loss()
        network.zero_grad()
        value.backward()
        adam.param_groups[0]["lr"] = pace / 5
        adam.step()
        with torch.no_grad():
            for name, weight in hidden.items():
                assert weight.grad is not None
                ahead = weight.grad.lerp(velocity[name].lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM)
                step = _orthogonalised(ahead.flatten(1).to(precision)).float().view(weight.shape)
                norm = weight.norm()
                weight.sub_(step * (pace * norm / (step.norm() + 1e-7)))
                weight.mul_(norm / weight.norm())
        progress("Training", done + 1, steps)
    network.eval()
