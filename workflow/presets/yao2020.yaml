# Yao et al. 2020, "Sound event detection in domestic environments using dense recurrent neural
# network". docs/yao2020.md gives the reason for each choice.

experiments:
  yao2020:
    reproduces: Yao et al. 2020
    datasets: [desed]
    systems: [dcase2020-crnn, yao-rnn, yao-drnn2, yao-drnn3, yao-fusion]
    seeds: [0]
    psds: true
    tables:
      table1:
        title: "Table 1. Event-based F1 and PSDS"
        test_set: validation
        metrics: [event_f1, psds1, psds2]
        columns: [Model]
        rows:
          - {system: dcase2020-crnn, labels: [Baseline], published: {event_f1: 0.348}}
          - {system: yao-rnn, labels: [Fusion-Model I], published: {event_f1: 0.477}}
          - {system: yao-drnn2, labels: [Fusion-Model II], published: {event_f1: 0.495}}
          - {system: yao-drnn3, labels: [Fusion-Model III], published: {event_f1: 0.497}}
          - {system: yao-fusion, labels: [Fusion-Model IV], published: {event_f1: 0.488}}
          - system: dcase2020-crnn
            test_set: public
            labels: [Baseline]
            published: {event_f1: 0.3814}
            source: rescored submission
          - system: yao-rnn
            test_set: public
            labels: [Fusion-Model I]
            published: {event_f1: 0.4765}
            source: rescored submission
          - system: yao-drnn2
            test_set: public
            labels: [Fusion-Model II]
            published: {event_f1: 0.4962}
            source: rescored submission
          - system: yao-drnn3
            test_set: public
            labels: [Fusion-Model III]
            published: {event_f1: 0.505}
            source: rescored submission
          - system: yao-fusion
            test_set: public
            labels: [Fusion-Model IV]
            published: {event_f1: 0.4994}
            source: rescored submission
        notes:
          - >-
            The figures for the public set are not the paper's. They are the event lists submitted
            to DCASE 2020 (kept in modaresimr/SED-MME-eval on GitHub), scored again on its 692
            clips. We take Yao's submissions 1 to 4 to be Fusion-Models I to IV.
          - The paper doesn't say how it chose checkpoints, so its figures may be tuned on validation.

      table1-classes:
        kind: classes
        title: Event-based F1 of each class
        metrics: [event_f1]
        columns: [Model]
        rows:
          - {system: dcase2020-crnn, labels: [Baseline]}
          - {system: yao-rnn, labels: [Fusion-Model I]}
          - {system: yao-drnn2, labels: [Fusion-Model II]}
          - {system: yao-drnn3, labels: [Fusion-Model III]}
          - {system: yao-fusion, labels: [Fusion-Model IV]}
