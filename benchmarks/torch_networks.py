"""The peer of our networks: the DCASE 2020 baseline and Yao's Model I, in plain PyTorch."""

import copy
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

FRAMES, BANDS, CLASSES, POOLING = 628, 128, 10, 4
FILTERS, CELLS, DROPOUT = (16, 32, 64, 128, 128, 128, 128), 128, 0.5
STRONG, TAGGED, UNLABELLED = 6, 6, 12


class Crnn(nn.Module):
    """From (batch, frames, bands) to scores (batch, frames / 4, classes) and tags."""

    def __init__(self, encoder: list[nn.Module], gru_layers: int) -> None:
        super().__init__()
        self.encoder = nn.Sequential(*encoder)
        self.gru = nn.GRU(FILTERS[-1], CELLS, gru_layers, batch_first=True, bidirectional=True)
        self.dropout = nn.Dropout(DROPOUT)
        self.scores, self.attention = (nn.Linear(2 * CELLS, CLASSES) for _ in range(2))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        frames = self.encoder(features[:, None]).mean(dim=3).transpose(1, 2)
        frames = self.dropout(self.gru(frames)[0])
        scores = self.scores(frames).float().sigmoid()
        weights = self.attention(frames).float().softmax(dim=2).clamp(min=1e-7)
        return scores, (scores * weights).sum(dim=1) / weights.sum(dim=1)


class Gate(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.linear = nn.Linear(channels, channels)

    def forward(self, picture: Tensor) -> Tensor:
        return self.linear(picture.movedim(1, 3)).movedim(3, 1) * picture.sigmoid()


class Scales(nn.Module):
    """Moving averages over 1, 3 and 5 frames, as channels."""

    def forward(self, picture: Tensor) -> Tensor:
        smooth = (
            functional.avg_pool2d(picture, (size, 1), 1, (size // 2, 0), count_include_pad=False)
            for size in (3, 5)
        )
        return torch.cat([picture, *smooth], dim=1)


class Residual(nn.Module):
    def __init__(self, inputs: int, filters: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            *_convolution(inputs, filters), nn.Mish(), *_convolution(filters, filters), nn.Mish()
        )
        self.shortcut = nn.Conv2d(inputs, filters, 1) if inputs != filters else nn.Identity()

    def forward(self, picture: Tensor) -> Tensor:
        return self.body(picture) + self.shortcut(picture)


def _convolution(inputs: int, filters: int) -> list[nn.Module]:
    return [nn.Conv2d(inputs, filters, 3, padding=1), nn.BatchNorm2d(filters, eps=1e-3)]


def _pool(block: int) -> nn.Module:
    return nn.AvgPool2d((2 if block < 2 else 1, 2))


def baseline() -> Crnn:
    """1,112,420 parameters."""
    encoder = []
    for block, (inputs, filters) in enumerate(zip((1, *FILTERS), FILTERS, strict=False)):
        encoder += [*_convolution(inputs, filters), Gate(filters), nn.Dropout(DROPOUT)]
        encoder.append(_pool(block))
    return Crnn(encoder, gru_layers=2)


def yao() -> Crnn:
    encoder: list[nn.Module] = [Scales()]
    for block, (inputs, filters) in enumerate(zip((3, *FILTERS), FILTERS, strict=False)):
        encoder += [Residual(inputs, filters), nn.Dropout(DROPOUT), _pool(block)]
    return Crnn(encoder[:-1], gru_layers=1)  # the last block keeps its two bands


def mean_teacher_step(student: Crnn, bfloat16: bool = False) -> Callable[[], float]:
    """A function that trains on one random batch of 24 windows, and returns the loss.

    With `bfloat16`, it runs under autocast with the channels last, PyTorch's fastest layout.
    """
    if bfloat16:
        student.to(memory_format=torch.channels_last)
    teacher = copy.deepcopy(student).requires_grad_(False)
    optimizer = torch.optim.Adam(student.parameters())
    features = torch.randn(STRONG + TAGGED + UNLABELLED, FRAMES, BANDS)
    true_frames = (torch.rand(STRONG, FRAMES // POOLING, CLASSES) < 0.1).float()
    true_tags = (torch.rand(TAGGED, CLASSES) < 0.2).float()

    def step() -> float:
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            scores, tags = student(features)
            their_scores, their_tags = teacher(features + 0.03 * torch.randn_like(features))
        loss = (
            functional.binary_cross_entropy(scores[:STRONG], true_frames)
            + functional.binary_cross_entropy(tags[STRONG : STRONG + TAGGED], true_tags)
            + 2 * functional.mse_loss(scores, their_scores)
            + 2 * functional.mse_loss(tags, their_tags)
        )
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        for own, followed in zip(teacher.parameters(), student.parameters(), strict=True):
            own.lerp_(followed.detach(), 0.001)
        return loss.item()

    return step
