# What a user can ask for beside a target's name: any of its files by its path, and `clean`.

ANY_TARGET = "|".join(RUN.targets.names)
SUFFIX = r"\.(tsv|txt|md|tex|html|json|onnx|tflite|keras)"
FILES = r"scores|seeds|thresholds|possibly-missed|summary|report|events(\.selections)?|counts|recordings|problems"
FOLDERS = "(tables|events|detectors|networks)"


rule published_file:
    """Stand for any one file that `publish` leaves, so that it can be asked for by its path."""
    input:
        unpack(last_jobs),
    output:
        "results/{target}/{file}",
    wildcard_constraints:
        target=ANY_TARGET,
        file=rf"({FILES}|{FOLDERS}/.+){SUFFIX}",


rule published_folder:
    """The same for a folder, such as a detector."""
    input:
        unpack(last_jobs),
    output:
        directory("results/{target}/{folder}"),
    wildcard_constraints:
        target=ANY_TARGET,
        folder=rf"{FOLDERS}(/(?!.*{SUFFIX}$).+)?",


checkpoint plan_from_data:
    """Wait for a target's manifests. Its other jobs are planned from their folds and classes."""
    input:
        manifests=missing_manifests,
    output:
        touch(INDEXED),


rule clean:
    """Free the space of results that no target of the configuration uses."""
    input:
        sweep_job,
