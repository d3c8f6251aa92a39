# What to run. These entries lie over the presets in workflow/presets/.
# docs/configuration.md lists every key.
version: 1

experiments:
  demo: {}  # the first experiment runs when no target is named

  # main:  # snakemake --cores 8 main
  #   datasets: [mine]
  #   systems: [default, valenti-mlp]

# datasets:
#   mine: {kind: folder, audio: data/audio, labels: data/labels.tsv}

# systems:
#   valenti-mlp: {features: mono-mfcc}  # changes a preset
#   wide-mlp: {extends: valenti-mlp, model: {units: [1024, 1024]}}  # adds a system

# resources: {training_threads: 4, gpu: true}
