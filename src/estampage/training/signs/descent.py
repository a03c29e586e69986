"""The training loop that both networks share, bounded by minutes instead of epochs."""

import time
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
    minutes: float,
    rate: float,
    progress: Progress,
) -> int:
    """Minimise one of `losses` a step until the time is up. Gives the number of steps.

    Hidden layers take orthogonalised steps of `rate` times their own norm, which learns faster in a short
    run than Adam does. The stem, the normalisations and whatever is named `head` take Adam's steps.
    """
    named = dict(network.named_parameters())
    hidden = {name: p for name, p in named.items() if p.ndim > 1 and p.shape[1] > 1 and "head" not in name}
    velocity = {name: torch.zeros_like(p) for name, p in hidden.items()}
    adam = torch.optim.Adam([p for name, p in named.items() if name not in hidden], betas=(0.9, 0.99))
    fast = "AVX512" in torch.backends.cpu.get_cpu_capability() and torch.cpu._is_avx512_bf16_supported()
    precision = torch.bfloat16 if fast else torch.float32
    network.train()
    start, seconds, steps = time.monotonic(), 60 * minutes, 0
    while (spent := (time.monotonic() - start) / seconds) < 1 or not steps:
        pace = rate * max(0.01, min(spent / WARM_UP, 1, (1 - spent) / 0.8))
        loss = next(losses)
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
        steps += 1
        progress("Training", int(spent * seconds), int(seconds) + 1)
    network.eval()
    return steps
