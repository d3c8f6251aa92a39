"""The published files of each corpus, with their checksums and terms."""

from typing import NamedTuple

from sedflow.core.errors import UserError
from sedflow.datasets.corpora.settings import Corpus, Desed, Tut


class RemoteFile(NamedTuple):
    name: str
    md5: str
    url: str
    folder: str  # where it is unpacked, below the download job's output
    licence: str
    official: bool = True  # whether `md5` is the publisher's


TUT_LICENCE = (
    "TUT Sound Events (Tampere University of Technology): for non-commercial scientific use "
    "only, not to be passed on, and to be cited in publications. EULA.pdf has the terms."
)
PUBLIC_LICENCE = (
    "DESED public evaluation set: CC BY 4.0. license_public_eval.tsv credits each clip."
)
SYNTHETIC_LICENCE = "DESED synthetic set of 2019: CC BY-NC 4.0, so for non-commercial use only."
TABLES_LICENCE = (
    "DESED label tables: by Turpault, Serizel et al. The YouTube clips that they name belong to "
    "their uploaders, and come with no licence."
)

# By year and set: the Zenodo record, and the md5 of each of its archives.
TUT_ARCHIVES = {
    (2016, "development"): (
        45759,
        {
            "doc": "33fd26a895530aef607a07b08704eacd",
            "meta": "7b29f0e2b82b3f264653cb4fa43da75d",
            "audio": "a6006efaa85bb69d5064b00c6802a8f8",
        },
    ),
    (2016, "evaluation"): (
        996424,
        {
            "doc": "0644b54d96f4cefd0ecb2c7ea9161aa9",
            "meta": "91c266b0780ac619a0d74298a3805e9e",
            "audio": "29434e8c53bd51206df0234e6cf2238c",
        },
    ),
    (2017, "development"): (
        814831,
        {
            "doc": "aa6024e70f5bff3fe15d962b01753e23",
            "meta": "50e870b3a89ed3452e2a35b508840929",
            "audio.1": "6f1cd31592b8240a14be3ee513db6a23",
            "audio.2": "adcff03341b84dc8d35f035b93c1efa0",
        },
    ),
    (2017, "evaluation"): (
        1040179,
        {
            "doc": "8bbf41671949edee15d6cdc3f9e726c9",
            "meta": "a951598abaea87296ca409e30fb0b379",
            "audio": "1d3aa81896be0f142130ca9ca7a2b871",
        },
    ),
}

GITHUB = "https://raw.githubusercontent.com/turpaultn"
TABLES_2022 = f"{GITHUB}/DESED/0686178dd218b431ef1606e5a2139df7c543b07b/data/real/metadata"
TABLES_2020 = f"{GITHUB}/dcase20_task4/e2f61d7d2842e5dbba5cf93661a9048ceb20c555/dataset/metadata"
# Only the validation table differs between the two. The challenge was scored on that of 2020.
DESED_TABLES = {
    "weak.tsv": ("e67c0829f5cf578545cca6eb44687f4e", f"{TABLES_2022}/train"),
    "unlabel_in_domain.tsv": ("dcbbd3aeb815d043ecb1ac9a465fb3b1", f"{TABLES_2022}/train"),
    "validation.tsv": ("64e5a63eb9d2eac066c9887fbbf6805f", f"{TABLES_2020}/validation"),
    "public.tsv": ("b28796c87aef1bb1a8ab912129c657cc", f"{TABLES_2022}/eval"),
}


def tut_folder(year: int, subset: str) -> str:
    return f"TUT-sound-events-{year}-{subset}"


def tut_files(settings: Tut) -> list[RemoteFile]:
    """The archives of the scene's year, which hold all its scenes."""
    files = []
    for subset in ("development", "evaluation"):
        folder = tut_folder(settings.year, subset)
        record, checksums = TUT_ARCHIVES[settings.year, subset]
        files += [
            _on_zenodo(record, f"{folder}.{content}.zip", md5, folder, TUT_LICENCE)
            for content, md5 in checksums.items()
        ]
    return _as_configured(files, settings)


def desed_files(settings: Desed) -> list[RemoteFile]:
    tables = [
        RemoteFile(name, md5, f"{prefix}/{name}", "tables", TABLES_LICENCE)
        for name, (md5, prefix) in DESED_TABLES.items()
    ]
    public = _on_zenodo(
        4560759,
        "DESED_public_eval.tar.gz",
        "c1bf328257523f7e93244f3c1b160eb4",
        "public-eval",
        PUBLIC_LICENCE,
    )
    synthetic = _on_zenodo(
        2583796,
        "Synthetic_dataset.zip",
        "06ebea7cc467ace800752bd21ec7178d",
        "synthetic-2019",
        SYNTHETIC_LICENCE,
    )
    files = _as_configured([*tables, public, synthetic], settings)
    return [file for file in files if not (settings.synthetic and file.name == synthetic.name)]


def source_notes(title: str, settings: Corpus, files: list[RemoteFile]) -> list[str]:
    """What a table must say if its data may differ from the published corpus."""
    start = f"Not the checksummed {title} corpus"
    if settings.unpacked:
        return [f"{start}: it was read from an unpacked copy, which is unverified."]
    if changed := sum(not file.official for file in files):
        return [f"{start}: the content differs in {changed} of its {len(files)} files."]
    return []


def _on_zenodo(record: int, name: str, md5: str, folder: str, licence: str) -> RemoteFile:
    url = f"https://zenodo.org/records/{record}/files/{name}?download=1"
    return RemoteFile(name, md5, url, folder, licence)


def _as_configured(files: list[RemoteFile], settings: Corpus) -> list[RemoteFile]:
    names = [file.name for file in files]
    if unknown := sorted(set(settings.checksums) - set(names)):
        raise UserError(
            f"`checksums` names {', '.join(unknown)}, but this corpus has only: {', '.join(names)}."
        )
    checksums = [settings.checksums.get(file.name, file.md5) for file in files]
    return [
        file._replace(md5=md5, official=md5 == file.md5)
        for file, md5 in zip(files, checksums, strict=True)
    ]
