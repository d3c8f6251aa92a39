# The named feature sets and systems. What an entry leaves out has the default of its paper.

features:
  # Valenti et al. 2017, as openSMILE computes them: 52, 108, 60 and 80 values a frame.
  mono-logmel: {kind: htk, bands: 26, deltas: 1}
  binaural-logmel: {kind: htk, bands: 26, energy: true, channels: [left, right, mean, difference]}
  mono-mfcc: {kind: htk, bands: 40, cepstra: 20, deltas: 2}
  binaural-mfcc: {kind: htk, bands: 40, cepstra: 20, channels: [left, right, mean, difference]}

  dcase2016-mfcc:
    kind: mel
    frame_s: 0.04644  # the baseline's 2048 samples at 44.1 kHz
    window: hamming
    bands: 40
    spectrum: power
    area_normalised: true
    cepstra: 20
    deltas: 2
    range_db: 80  # these two are how its librosa 0.4 works
    second_delta: slope
  dcase2017-logmel: {kind: mel, window: hamming, bands: 40}
  stereo-mel40: {kind: mel, window: hamming, bands: 40, spectrum: power, channels: [left, right]}
  # A window of 2048 samples and a hop of 255.
  desed-logmel: {kind: mel, sample_rate_hz: 16000, frame_s: 0.128, hop_s: 0.0159375, bands: 128}
  energy: {kind: energy}

systems:
  default:
    features: auto
    model: {kind: compact}
    decoder: {kind: tuned}
    final: refit  # the decoder is tuned on single networks, and would be too strict for their mean

  always-on:
    features: energy
    model: {kind: always-on}
    decoder: {kind: threshold}
    final: refit

  valenti-mlp:
    features: binaural-mfcc
    model: {kind: mlp}
    decoder: {kind: segments, vad: energy}
  valenti-rnn: {extends: valenti-mlp, model: {kind: rnn}}
  valenti-channels: {extends: valenti-mlp, per_channel: true}

  dcase2016-gmm:
    features: dcase2016-mfcc
    model: {kind: gmm}
    # The baseline's threshold is 160 on a sum over 50 frames: sigmoid(160 / 50) on our scores.
    decoder: {kind: threshold, threshold: 0.9608, min_event_s: 0.1, max_gap_s: 0.1}

  dcase2017-mlp:
    features: dcase2017-logmel
    model: {kind: frame-mlp}
    decoder: {kind: threshold, median_frames: 27}  # 0.54 s

  adavanne-lstm:
    features: stereo-mel40
    model: {kind: lstm}
    decoder: {kind: threshold}
  adavanne-lstm-tdoa: {extends: adavanne-lstm, features: {tdoa: true}}

  dcase2020-crnn:
    features: {extends: desed-logmel, window: hamming}
    model: {kind: baseline-crnn}
    decoder: {kind: threshold, median_frames: 7}
    final: single

  # Yao et al. 2020: Models I to III are the stages of one chain, and IV fuses them.
  yao-rnn:
    features: desed-logmel
    model: {kind: dense-crnn, cells: [128]}
    decoder: {kind: threshold, tag_threshold: 0.5, median_frames: from-labels}
    final: single
  yao-drnn2: {extends: yao-rnn, model: {cells: [128, 394]}}
  yao-drnn3: {extends: yao-rnn, model: {cells: [128, 394, 394]}}
  yao-fusion: {extends: yao-drnn3, fuse_with: [yao-rnn, yao-drnn2]}
