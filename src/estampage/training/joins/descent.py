"""The one training loop of the join networks."""

from collections.abc import Callable
from pathlib import Path

import torch

from estampage.progress import Progress, silent

CHECKPOINT_STEPS = 200


def descend(
    network: torch.nn.Module,
    batch_loss: Callable[[torch.device], torch.Tensor],
    steps: int,
    *,
    rate: float,
    stage: str,
    checkpoint: Path | None = None,
    progress: Progress = silent,
) -> list[float]:
    """Train for `steps` batches, on a GPU if there is one, and return the losses. A checkpoint resumes.

    Matrices learn by Muon, which needs far fewer steps than Adam: that matters on a CPU.
    """
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network.to(device).train()
    kernels = [weight for weight in network.parameters() if weight.ndim > 1 and len(weight) > 8]
    others = [weight for weight in network.parameters() if not any(weight is kernel for kernel in kernels)]
    # Muon takes matrices only, so it is given flat views of the kernels.
    matrices = [kernel.data.view(len(kernel), -1) for kernel in kernels]
    optimisers: list[torch.optim.Optimizer] = [
        torch.optim.Muon(matrices, rate, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, rate, weight_decay=0),
    ]
    losses: list[float] = []
    parts: list[torch.nn.Module | torch.optim.Optimizer] = [network, *optimisers]
    if checkpoint and checkpoint.exists():
        losses, states = torch.load(checkpoint, map_location=device)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)

    for step in range(len(losses), steps):
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min((step + 1) / 30, 1, 1.6 * (1 - step / steps))
        loss = batch_loss(device)
        network.zero_grad()
        loss.backward()
        for matrix, kernel in zip(matrices, kernels, strict=True):
            matrix.grad = None if kernel.grad is None else kernel.grad.reshape(matrix.shape)
        for optimiser in optimisers:
            optimiser.step()
        losses.append(loss.item())
        if checkpoint and (len(losses) % CHECKPOINT_STEPS == 0 or len(losses) == steps):
            torch.save((losses, [part.state_dict() for part in parts]), checkpoint.with_suffix(".partial"))
            checkpoint.with_suffix(".partial").replace(checkpoint)
        progress(stage, len(losses), steps)
    network.cpu().eval()
    return losses


def half_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware has it; elsewhere it is slower than full precision."""
    native = device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)
