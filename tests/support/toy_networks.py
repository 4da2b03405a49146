"""A user's torch network. A stored agent names it by this module."""

import torch


class Small(torch.nn.Module):
    def __init__(self, inputs, actions):
        super().__init__()
        self.head = torch.nn.Linear(inputs, actions + 1)

    def forward(self, observations):
        outputs = self.head(observations)
        return outputs[:, 1:], outputs[:, 0]
