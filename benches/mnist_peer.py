"""Time a 784-1000-1000-10 network on MNIST (ReLU, Adam, batch 100, f32) in eager PyTorch.

The data stays on the GPU, no step waits for it, and Adam is PyTorch's fused one.
"""

import argparse
import json
import time
from itertools import pairwise

import numpy as np
import torch

SIZES = (784, 1000, 1000, 10)
BATCH = 100


def train(data: dict[str, torch.Tensor], epochs: int, rows: int) -> tuple[float, list[float]]:
    """Return the seconds that training and testing take, and the accuracy after each epoch."""
    torch.manual_seed(0)
    torch.cuda.synchronize()
    start = time.perf_counter()
    layers = []
    for inputs, units in pairwise(SIZES):
        linear = torch.nn.Linear(inputs, units, device="cuda")
        torch.nn.init.normal_(linear.weight, std=inputs**-0.5)
        torch.nn.init.zeros_(linear.bias)
        layers += [linear, torch.nn.ReLU(inplace=True)]
    network = torch.nn.Sequential(*layers[:-1])
    optimiser = torch.optim.Adam(network.parameters(), lr=1e-3, fused=True)
    accuracies = []
    for _ in range(epochs):
        order = torch.randperm(rows, device="cuda")
        images, labels = data["x_train"][order], data["y_train"][order]
        for x, y in zip(images.split(BATCH), labels.split(BATCH), strict=True):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(network(x), y).backward()
            optimiser.step()
        with torch.no_grad():
            guesses = network(data["x_test"]).argmax(1)
            accuracies.append((guesses == data["y_test"]).double().mean().item())
    return time.perf_counter() - start, accuracies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the path of mnist.npz")
    parser.add_argument("--epochs", type=int, default=20)
    arguments = parser.parse_args()
    data = {}
    for name, saved in np.load(arguments.data).items():
        array = torch.from_numpy(saved).cuda()
        data[name] = array.flatten(1).float() / 255 if name.startswith("x") else array.long()
    train(data, 1, 10 * BATCH)  # Loads the kernels and cuBLAS.
    seconds, accuracies = train(data, arguments.epochs, len(data["y_train"]))
    print(json.dumps({"seconds": seconds, "accuracies": accuracies}))


if __name__ == "__main__":
    main()
