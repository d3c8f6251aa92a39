# Valenti et al. 2017, "A neural network approach for sound event detection in real life audio".
# docs/valenti2017.md gives the reason for each choice.

systems:
  # Each network on each feature set, with the adaptive-energy VAD.
  valenti-paper-mlp:
    extends: valenti-mlp
    decoder: &energy {energy_spread: log-deviation}
    final: refit
  valenti-mlp-mono-logmel: {extends: valenti-paper-mlp, features: mono-logmel}
  valenti-mlp-binaural-logmel: {extends: valenti-paper-mlp, features: binaural-logmel}
  valenti-mlp-mono-mfcc: {extends: valenti-paper-mlp, features: mono-mfcc}
  valenti-mlp-binaural-mfcc: {extends: valenti-paper-mlp, features: binaural-mfcc}
  valenti-paper-rnn:
    extends: valenti-rnn
    # One label for a whole event or segment, of up to the 30 s that the paper's files last.
    model: {learns_on: events, sequence_frames: 1500, batch_rows: 2}
    decoder: *energy
    final: refit
  valenti-rnn-mono-logmel: {extends: valenti-paper-rnn, features: mono-logmel}
  valenti-rnn-binaural-logmel: {extends: valenti-paper-rnn, features: binaural-logmel}
  valenti-rnn-mono-mfcc: {extends: valenti-paper-rnn, features: mono-mfcc}
  valenti-rnn-binaural-mfcc: {extends: valenti-paper-rnn, features: binaural-mfcc}

  # The same trained networks, with Sohn's VAD at either threshold.
  valenti-mlp-mono-logmel-sohn70:
    extends: valenti-mlp-mono-logmel
    decoder: &sohn70 {vad: sohn, threshold: 0.70}
  valenti-mlp-binaural-logmel-sohn70: {extends: valenti-mlp-binaural-logmel, decoder: *sohn70}
  valenti-mlp-mono-mfcc-sohn70: {extends: valenti-mlp-mono-mfcc, decoder: *sohn70}
  valenti-mlp-binaural-mfcc-sohn70: {extends: valenti-mlp-binaural-mfcc, decoder: *sohn70}
  valenti-rnn-mono-logmel-sohn70: {extends: valenti-rnn-mono-logmel, decoder: *sohn70}
  valenti-rnn-binaural-logmel-sohn70: {extends: valenti-rnn-binaural-logmel, decoder: *sohn70}
  valenti-rnn-mono-mfcc-sohn70: {extends: valenti-rnn-mono-mfcc, decoder: *sohn70}
  valenti-rnn-binaural-mfcc-sohn70: {extends: valenti-rnn-binaural-mfcc, decoder: *sohn70}
  valenti-mlp-mono-logmel-sohn98:
    extends: valenti-mlp-mono-logmel
    decoder: &sohn98 {vad: sohn, threshold: 0.98}
  valenti-mlp-binaural-logmel-sohn98: {extends: valenti-mlp-binaural-logmel, decoder: *sohn98}
  valenti-mlp-mono-mfcc-sohn98: {extends: valenti-mlp-mono-mfcc, decoder: *sohn98}
  valenti-mlp-binaural-mfcc-sohn98: {extends: valenti-mlp-binaural-mfcc, decoder: *sohn98}
  valenti-rnn-mono-logmel-sohn98: {extends: valenti-rnn-mono-logmel, decoder: *sohn98}
  valenti-rnn-binaural-logmel-sohn98: {extends: valenti-rnn-binaural-logmel, decoder: *sohn98}
  valenti-rnn-mono-mfcc-sohn98: {extends: valenti-rnn-mono-mfcc, decoder: *sohn98}
  valenti-rnn-binaural-mfcc-sohn98: {extends: valenti-rnn-binaural-mfcc, decoder: *sohn98}

  # And with the literal reading of the energy VAD's thresholds.
  valenti-mlp-binaural-logmel-rms:
    extends: valenti-mlp-binaural-logmel
    decoder: &rms {energy_spread: rms-variance}
  valenti-mlp-binaural-mfcc-rms: {extends: valenti-mlp-binaural-mfcc, decoder: *rms}
  valenti-rnn-binaural-logmel-rms: {extends: valenti-rnn-binaural-logmel, decoder: *rms}

  # For the evaluation set, every system is refitted on all the development data.
  valenti-channels-refit: {extends: valenti-paper-mlp, per_channel: true}
  dcase2016-gmm-refit: {extends: dcase2016-gmm, final: refit}
  adavanne-lstm-refit: {extends: adavanne-lstm, final: refit}
  adavanne-lstm-tdoa-refit: {extends: adavanne-lstm-tdoa, final: refit}

experiments:
  valenti2017:
    reproduces: Valenti et al. 2017
    datasets: [tut2016-home, tut2016-residential]
    systems: [valenti-mlp-binaural-mfcc]  # the paper's best; the tables run the others
    seeds: [0]
    folds_per_job: 4
    tables:
      table1:
        kind: counts
        title: "Table I. Events of each class"
        published_counts:
          tut2016-home:
            (object) rustling: 60
            (object) snapping: 57
            cupboard: 40
            cutlery: 76
            dishes: 151
            drawer: 51
            glass jingling: 36
            object impact: 250
            people walking: 54
            washing dishes: 84
            water tap running: 47
          tut2016-residential:
            (object) banging: 23
            bird singing: 271
            car passing by: 108
            children shouting: 31
            people speaking: 44
            people walking: 52
            wind blowing: 30
        notes:
          - The paper counts the development and evaluation sets together.
          - >-
            Its residential counts for "people speaking" and "people walking" appear to be swapped.
            They are shown as printed.

      table2:
        title: "Table II. Sohn's VAD on the development set"
        test_set: cross-validation
        stop_on_test_fold: true
        metrics: [segment_er, segment_f1]
        columns: [Features, Threshold, Classifier]
        rows:
          - system: valenti-mlp-mono-logmel-sohn98
            labels: [Monaural log-mel, "0.98", MLP]
            published: {segment_er: 0.93, segment_f1: 0.346}
          - system: valenti-mlp-binaural-logmel-sohn98
            labels: [Binaural log-mel, "0.98", MLP]
            published: {segment_er: 0.89, segment_f1: 0.386}
          - system: valenti-mlp-mono-logmel-sohn70
            labels: [Monaural log-mel, "0.70", MLP]
            published: {segment_er: 0.90, segment_f1: 0.354}
          - system: valenti-mlp-binaural-logmel-sohn70
            labels: [Binaural log-mel, "0.70", MLP]
            published: {segment_er: 0.89, segment_f1: 0.394}
          - system: valenti-mlp-mono-mfcc-sohn98
            labels: [Monaural MFCC, "0.98", MLP]
            published: {segment_er: 0.92, segment_f1: 0.357}
          - system: valenti-mlp-binaural-mfcc-sohn98
            labels: [Binaural MFCC, "0.98", MLP]
            published: {segment_er: 0.88, segment_f1: 0.396}
          - system: valenti-mlp-mono-mfcc-sohn70
            labels: [Monaural MFCC, "0.70", MLP]
            published: {segment_er: 0.91, segment_f1: 0.362}
          - system: valenti-mlp-binaural-mfcc-sohn70
            labels: [Binaural MFCC, "0.70", MLP]
            published: {segment_er: 0.88, segment_f1: 0.398}
          - system: valenti-rnn-mono-logmel-sohn98
            labels: [Monaural log-mel, "0.98", RNN]
            published: {segment_er: 0.91, segment_f1: 0.296}
          - system: valenti-rnn-binaural-logmel-sohn98
            labels: [Binaural log-mel, "0.98", RNN]
            published: {segment_er: 0.88, segment_f1: 0.356}
          - system: valenti-rnn-mono-logmel-sohn70
            labels: [Monaural log-mel, "0.70", RNN]
            published: {segment_er: 0.95, segment_f1: 0.282}
          - system: valenti-rnn-binaural-logmel-sohn70
            labels: [Binaural log-mel, "0.70", RNN]
            published: {segment_er: 0.88, segment_f1: 0.344}
          - system: valenti-rnn-mono-mfcc-sohn98
            labels: [Monaural MFCC, "0.98", RNN]
            published: {segment_er: 0.98, segment_f1: 0.305}
          - system: valenti-rnn-binaural-mfcc-sohn98
            labels: [Binaural MFCC, "0.98", RNN]
            published: {segment_er: 0.88, segment_f1: 0.341}
          - system: valenti-rnn-mono-mfcc-sohn70
            labels: [Monaural MFCC, "0.70", RNN]
            published: {segment_er: 0.91, segment_f1: 0.312}
          - system: valenti-rnn-binaural-mfcc-sohn70
            labels: [Binaural MFCC, "0.70", RNN]
            published: {segment_er: 0.88, segment_f1: 0.310}

      table3:
        title: "Table III. The adaptive-energy VAD on the development set"
        test_set: cross-validation
        stop_on_test_fold: true
        metrics: [segment_er, segment_f1]
        columns: [Features, Classifier]
        rows:
          - system: valenti-mlp-mono-logmel
            labels: [Monaural log-mel, MLP]
            published: {segment_er: 0.78, segment_f1: 0.412}
          - system: valenti-mlp-binaural-logmel
            labels: [Binaural log-mel, MLP]
            published: {segment_er: 0.78, segment_f1: 0.431}
          - system: valenti-mlp-mono-mfcc
            labels: [Monaural MFCC, MLP]
            published: {segment_er: 0.81, segment_f1: 0.401}
          - system: valenti-mlp-binaural-mfcc
            labels: [Binaural MFCC, MLP]
            published: {segment_er: 0.82, segment_f1: 0.421}
          - system: valenti-rnn-mono-logmel
            labels: [Monaural log-mel, RNN]
            published: {segment_er: 0.85, segment_f1: 0.412}
          - system: valenti-rnn-binaural-logmel
            labels: [Binaural log-mel, RNN]
            published: {segment_er: 0.82, segment_f1: 0.431}
          - system: valenti-rnn-mono-mfcc
            labels: [Monaural MFCC, RNN]
            published: {segment_er: 0.92, segment_f1: 0.407}
          - system: valenti-rnn-binaural-mfcc
            labels: [Binaural MFCC, RNN]
            published: {segment_er: 0.89, segment_f1: 0.410}
        notes:
          - The paper gives both log-mel RNNs exactly the F1 of the MLPs, which may be a slip.

      table4:
        title: "Table IV. The evaluation set"
        test_set: evaluation
        metrics: [segment_er, segment_f1]
        columns: [Features, VAD, Classifier]
        rows:
          - system: valenti-mlp-mono-logmel-sohn70
            labels: [Monaural log-mel, Sohn (0.70), MLP]
            published: {segment_er: 0.80, segment_f1: 0.402}
          - system: valenti-mlp-binaural-logmel-sohn70
            labels: [Binaural log-mel, Sohn (0.70), MLP]
            published: {segment_er: 0.78, segment_f1: 0.465}
          - system: valenti-mlp-mono-mfcc
            labels: [Monaural MFCC, Energy, MLP]
            published: {segment_er: 0.79, segment_f1: 0.451}
          - system: valenti-mlp-binaural-mfcc
            labels: [Binaural MFCC, Energy, MLP]
            published: {segment_er: 0.78, segment_f1: 0.481}
          - system: valenti-rnn-mono-mfcc
            labels: [Monaural MFCC, Energy, RNN]
            published: {segment_er: 0.82, segment_f1: 0.410}
        notes:
          - >-
            The paper prints an ER of 0.78 for the binaural MFCC system here, and 0.79 in its
            abstract, its text and Table V.

      table5:
        title: "Table V. The best system and the top three of DCASE 2016, on the evaluation set"
        test_set: evaluation
        metrics: [segment_er, segment_f1]
        columns: [Features, VAD, Classifier]
        rows:
          - system: valenti-mlp-binaural-mfcc
            labels: [Binaural MFCC, Energy, MLP]
            published: {segment_er: 0.79, segment_f1: 0.481}
          - system: adavanne-lstm-refit
            labels: [Binaural mel energy, None, Adavanne LSTM (our approximation)]
            published: {segment_er: 0.81, segment_f1: 0.478}
          - system: dcase2016-gmm-refit
            labels: [Monaural MFCC, None, Baseline GMM]
            published: {segment_er: 0.88, segment_f1: 0.343}
            source: paper, F1 corrected
          - system: adavanne-lstm-tdoa-refit
            labels: [Binaural mel energy + TDOA, None, Adavanne LSTM (our approximation)]
            published: {segment_er: 0.89, segment_f1: 0.379}
            source: paper, F1 corrected
        notes:
          - >-
            The paper calls the first row's features log-mel here, but MFCC in its text and in
            Table IV. The table "binaural-logmel" runs both.
          - >-
            The paper prints an F1 of 23.7 for the baseline, which is its development score, and
            34.3 for the last row. The challenge's results, which we have at second hand, are 34.3
            and 37.9. The paper also lists the baseline's features as binaural mel energy.
          - Adavanne's systems are our approximation, built without their paper.

      energy-vad:
        title: Both readings of the adaptive-energy VAD's thresholds
        metrics: [segment_er, segment_f1]
        columns: [Features, Classifier, Spread]
        rows:
          - system: valenti-mlp-binaural-logmel
            test_set: cross-validation
            labels: [Binaural log-mel, MLP, Deviation of log energy]
            published: {segment_er: 0.78, segment_f1: 0.431}
          - system: valenti-mlp-binaural-logmel-rms
            test_set: cross-validation
            labels: [Binaural log-mel, MLP, Variance of RMS energy]
            published: {segment_er: 0.78, segment_f1: 0.431}
          - system: valenti-rnn-binaural-logmel
            test_set: cross-validation
            labels: [Binaural log-mel, RNN, Deviation of log energy]
            published: {segment_er: 0.82, segment_f1: 0.431}
          - system: valenti-rnn-binaural-logmel-rms
            test_set: cross-validation
            labels: [Binaural log-mel, RNN, Variance of RMS energy]
            published: {segment_er: 0.82, segment_f1: 0.431}
          - system: valenti-mlp-binaural-mfcc
            test_set: cross-validation
            labels: [Binaural MFCC, MLP, Deviation of log energy]
            published: {segment_er: 0.82, segment_f1: 0.421}
          - system: valenti-mlp-binaural-mfcc-rms
            test_set: cross-validation
            labels: [Binaural MFCC, MLP, Variance of RMS energy]
            published: {segment_er: 0.82, segment_f1: 0.421}
          - system: valenti-mlp-binaural-mfcc
            test_set: evaluation
            labels: [Binaural MFCC, MLP, Deviation of log energy]
            published: {segment_er: 0.79, segment_f1: 0.481}
          - system: valenti-mlp-binaural-mfcc-rms
            test_set: evaluation
            labels: [Binaural MFCC, MLP, Variance of RMS energy]
            published: {segment_er: 0.79, segment_f1: 0.481}
        notes:
          - >-
            The paper's thresholds are the mean energy plus and minus its "variance". Its
            development figures were stopped on the test folds, and ours here are not.

      binaural-logmel:
        title: Both readings of the best system's features, on the evaluation set
        test_set: evaluation
        metrics: [segment_er, segment_f1]
        columns: [Features]
        rows:
          - system: valenti-mlp-binaural-mfcc
            labels: [Binaural MFCC]
            published: {segment_er: 0.79, segment_f1: 0.481}
          - system: valenti-mlp-binaural-logmel
            labels: [Binaural log-mel]
            published: {segment_er: 0.79, segment_f1: 0.481}
        notes:
          - The paper has one best system, and names its features in both ways.

      channels:
        title: One MLP for all four channels, and one for each channel
        metrics: [segment_er, segment_f1]
        columns: [Networks]
        rows:
          - {system: valenti-mlp-binaural-mfcc, test_set: cross-validation, labels: [One]}
          - {system: valenti-channels-refit, test_set: cross-validation, labels: [One per channel]}
          - {system: valenti-mlp-binaural-mfcc, test_set: evaluation, labels: [One]}
          - {system: valenti-channels-refit, test_set: evaluation, labels: [One per channel]}
        notes:
          - >-
            The paper proposes a network for each channel as future work, and has no figure for it.
            We fuse the four by geometric mean. All rows use MFCC and the adaptive-energy VAD.
