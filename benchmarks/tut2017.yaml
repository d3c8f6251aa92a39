# Valenti's systems and their peers on the rebuilt mono audio of TUT Sound Events 2017, for the
# table in docs/valenti2017.md. Copy this file to a folder as config.yaml, beside `audio/` and
# `labels.tsv`, and use `sedflow run` there. The trainings are shortened.
version: 1

datasets:
  tut: {kind: folder, audio: audio, labels: labels.tsv, shards: 1}

systems:
  valenti-mlp: {model: {epochs: 30, patience_epochs: 8}}
  valenti-rnn: {model: {epochs: 60, patience_epochs: 15}}
  valenti-paper-mlp: {final: folds}
  valenti-paper-rnn: {final: folds}
  lstm:
    extends: adavanne-lstm
    features: {channels: [mean]}
    model: {epochs: 30, patience_epochs: 8}
  gmm-modern-deltas: {extends: dcase2016-gmm, features: {range_db: null, second_delta: curvature}}

  mlp-logmel: {extends: valenti-mlp-mono-logmel}
  mlp-mfcc: {extends: valenti-mlp-mono-mfcc}
  rnn-logmel: {extends: valenti-rnn-mono-logmel}
  rnn-mfcc: {extends: valenti-rnn-mono-mfcc}
  rnn-pieces: {extends: rnn-logmel, model: {sequence_frames: 100, batch_rows: 16}}
  rnn-excerpts-logmel: {extends: rnn-pieces, model: {learns_on: excerpts}}
  rnn-excerpts-mfcc: {extends: rnn-excerpts-logmel, features: mono-mfcc}

  mlp-logmel-rms: {extends: mlp-logmel, decoder: &rms {energy_spread: rms-variance}}
  mlp-mfcc-rms: {extends: mlp-mfcc, decoder: *rms}
  rnn-logmel-rms: {extends: rnn-logmel, decoder: *rms}
  rnn-mfcc-rms: {extends: rnn-mfcc, decoder: *rms}
  rnn-pieces-rms: {extends: rnn-pieces, decoder: *rms}
  rnn-excerpts-logmel-rms: {extends: rnn-excerpts-logmel, decoder: *rms}
  rnn-excerpts-mfcc-rms: {extends: rnn-excerpts-mfcc, decoder: *rms}

  mlp-logmel-sohn70: {extends: mlp-logmel, decoder: &sohn70 {vad: sohn, threshold: 0.70}}
  mlp-mfcc-sohn70: {extends: mlp-mfcc, decoder: *sohn70}
  rnn-logmel-sohn70: {extends: rnn-logmel, decoder: *sohn70}
  rnn-mfcc-sohn70: {extends: rnn-mfcc, decoder: *sohn70}
  rnn-pieces-sohn70: {extends: rnn-pieces, decoder: *sohn70}
  rnn-excerpts-logmel-sohn70: {extends: rnn-excerpts-logmel, decoder: *sohn70}
  rnn-excerpts-mfcc-sohn70: {extends: rnn-excerpts-mfcc, decoder: *sohn70}

  mlp-logmel-sohn98: {extends: mlp-logmel, decoder: &sohn98 {vad: sohn, threshold: 0.98}}
  mlp-mfcc-sohn98: {extends: mlp-mfcc, decoder: *sohn98}
  rnn-logmel-sohn98: {extends: rnn-logmel, decoder: *sohn98}
  rnn-mfcc-sohn98: {extends: rnn-mfcc, decoder: *sohn98}
  rnn-pieces-sohn98: {extends: rnn-pieces, decoder: *sohn98}
  rnn-excerpts-logmel-sohn98: {extends: rnn-excerpts-logmel, decoder: *sohn98}
  rnn-excerpts-mfcc-sohn98: {extends: rnn-excerpts-mfcc, decoder: *sohn98}

  mlp-cross-entropy:
    extends: mlp-logmel-rms
    model: {stopping_measure: cross-entropy, patience_epochs: 4}
  rnn-cross-entropy: {extends: rnn-logmel-rms, model: {stopping_measure: cross-entropy}}

experiments:
  baseline: {datasets: [tut], systems: [dcase2017-mlp], seeds: [0, 1], folds_per_job: 4}
  readings:
    datasets: [tut]
    folds_per_job: 4
    systems:
      - mlp-logmel
      - mlp-logmel-rms
      - mlp-logmel-sohn70
      - mlp-logmel-sohn98
      - mlp-mfcc
      - mlp-mfcc-rms
      - mlp-mfcc-sohn70
      - mlp-mfcc-sohn98
      - rnn-logmel
      - rnn-logmel-rms
      - rnn-logmel-sohn70
      - rnn-logmel-sohn98
      - rnn-mfcc
      - rnn-mfcc-rms
      - rnn-mfcc-sohn70
      - rnn-mfcc-sohn98
      - rnn-pieces
      - rnn-pieces-rms
      - rnn-pieces-sohn70
      - rnn-pieces-sohn98
      - rnn-excerpts-logmel
      - rnn-excerpts-logmel-rms
      - rnn-excerpts-logmel-sohn70
      - rnn-excerpts-logmel-sohn98
      - rnn-excerpts-mfcc
      - rnn-excerpts-mfcc-rms
      - rnn-excerpts-mfcc-sohn70
      - rnn-excerpts-mfcc-sohn98
      - mlp-cross-entropy
      - rnn-cross-entropy
      - lstm
      - dcase2016-gmm
      - gmm-modern-deltas
      - always-on
