# A few minutes on two cores, on synthetic soundscapes: nothing is downloaded.

datasets:
  demo: {kind: soundscapes, strong: 60, test: 30, folds: 2, shards: 1}

systems:
  default-short: {extends: default, model: {epochs: 8, epoch_steps: 50}}
  valenti-mlp-short: {extends: valenti-mlp, model: {epochs: 10, patience_epochs: 3}}

experiments:
  demo:
    datasets: [demo]
    systems: [default-short, valenti-mlp-short, always-on]
