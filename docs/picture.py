"""Draw the README's picture: python docs/picture.py"""

from pathlib import Path

from matplotlib.figure import Figure

import tikhonov as tk
from tikhonov.data import load
from tikhonov.render import plot_boundary, plot_margins

data = load("breast-cancer", sample=120, standardize=True)
labels = [("malignant", "benign")[label] for label in data.y]
report = tk.verify(tk.Instance(data.X[:, :2], labels, tk.RBF(gamma=0.5), C=3.0))
report.raise_for_verdict()

figure = Figure(figsize=(10, 4), layout="constrained")
boundary, margins = figure.subplots(1, 2)
plot_boundary(report, boundary)
plot_margins(report, margins)
boundary.set(xlabel=data.feature_names[0], ylabel=data.feature_names[1])
figure.savefig(Path(__file__).with_suffix(".png"), dpi=150, metadata={"Software": None})
