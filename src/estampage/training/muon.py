"""Muon (Jordan et al. 2024), which needs far fewer steps than Adam.

`torch.optim.Muon` takes no convolutions and always computes in bfloat16, six times slower on most CPUs.
"""

from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.9
USUAL_WEIGHT = 0.04


def has_bfloat16(device: torch.device) -> bool:
    return device.type == "cuda" or (
        "AVX512" in torch.backends.cpu.get_cpu_capability() and torch.cpu._is_avx512_bf16_supported()
    )


def orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with its singular values near 1, by Newton-Schulz steps."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    x = matrix / (matrix.norm() + 1e-7)
    x = x.bfloat16() if has_bfloat16(x.device) else x
    for _ in range(4):
        gram = x @ x.T
        x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
    return x.float()


class Muon(torch.optim.Optimizer):
    """Orthogonalised momentum, scaled to the size of Adam's steps so that both take the same rate."""

    def __init__(self, groups: list[dict[str, Any]], weight_decay: float, *, relative: bool = False) -> None:
        super().__init__(groups, {"lr": 0.0, "weight_decay": weight_decay})
        self.relative = relative

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in (weight for weight in group["params"] if weight.grad is not None):
                velocity = self.state[weight].setdefault("velocity", torch.zeros_like(weight))
                ahead = weight.grad.lerp(velocity.lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM).flatten(1)
                size = 0.2 * group["lr"] * max(ahead.shape) ** 0.5
                change = orthogonalised(ahead).reshape(weight.shape)
                if self.relative:
                    change *= weight.square().mean().sqrt() / USUAL_WEIGHT
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(change, alpha=size)
